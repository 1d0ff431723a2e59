"""A program to start as an instance: `fake_instance.py FOLDER PORT [daemon] [stubborn]`. It greets with its process id.

It keeps a child. Each process leaves a file named by its id in FOLDER/pids.
"""

import os
import signal
import socket
import sys
from pathlib import Path

folder, port, *mode = sys.argv[1:]
if "daemon" in mode:
    if os.fork():
        sys.exit()
    os.setsid()
server = socket.create_server(("127.0.0.1", int(port)))
if "stubborn" in mode:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
pids = Path(folder, "pids")
pids.mkdir(exist_ok=True)
if not (child := os.fork()):
    server.close()
    signal.pause()
for pid in (child, os.getpid()):
    (pids / str(pid)).touch()
while True:
    with server.accept()[0] as client:
        print(f"served by {os.getpid()} with password=hunter22", flush=True)
        client.sendall(str(os.getpid()).encode())
