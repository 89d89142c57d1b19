"""Following a page of the docs block by block."""

import os
import re
import shlex
import signal
import socket
import subprocess
from pathlib import Path

from helpers import COMMAND, ROOT, opparity


def follow(page, folder):
    """Yields each command with what it printed, once it has exited as the page says."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        text = (ROOT / "docs" / page).read_text().replace("8786", str(probe.getsockname()[1]))
    variables = os.environ | {"PATH": f"{Path(COMMAND).parent}:{os.environ['PATH']}"}
    shell = {"shell": True, "cwd": folder, "env": variables}
    servers = []
    try:
        for language, block in re.findall(r"```(\w+)\n(.*?)```", text, re.DOTALL):
            if language in ("python", "toml"):
                (folder / block.split()[1]).write_text(block)
            for line in block.splitlines() if language == "sh" else ():
                if line.endswith("&"):
                    servers.append(subprocess.Popen(line[:-1], start_new_session=True, **shell))
                    continue
                if re.fullmatch(r'opparity [\w\s./:#"-]+', line):  # It needs no shell.
                    result = opparity(*shlex.split(line, comments=True)[1:], cwd=folder)
                else:
                    result = subprocess.run(line, capture_output=True, text=True, **shell)
                said, code = result.stdout + result.stderr, line.partition("# exits ")[2] or 0
                assert result.returncode == int(code), f"{line}\n{said}"
                yield line, said
    finally:
        for server in servers:
            os.killpg(server.pid, signal.SIGKILL)
            server.wait()
