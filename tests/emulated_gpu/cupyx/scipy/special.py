import cupy
import scipy.special

digamma = psi = cupy.on_device(scipy.special.digamma)
softmax = cupy.on_device(scipy.special.softmax)
log_softmax = cupy.on_device(scipy.special.log_softmax)
