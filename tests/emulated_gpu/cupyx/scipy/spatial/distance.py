def cdist(*_, **__):
    raise RuntimeError("cuVS should be installed to use this feature")
