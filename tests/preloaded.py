"""Starts Snakemake and its jobs as forks of one process that has already imported their libraries.

Importing takes most of the time of a tiny study. Each fork is a process of its own, with the caller's folder and
environment. The tests of kills, clusters and installation start real commands, so they cover what this leaves out.
"""

import atexit
import gc
import importlib
import json
import os
import pkgutil
import runpy
import socket
import socketserver
import subprocess
import sys
import tempfile
import threading
import traceback
from functools import cache
from pathlib import Path

LIBRARIES = ["snakemake.cli", "snakemake.report.html_reporter", "smart_open", "yte", "pandas", "pyarrow.parquet"]
LIBRARIES += ["scipy.stats", "matplotlib.figure", "jax", "optax", "sentencepiece", "tokenizers", "tiktoken"]
OWN_PACKAGES = ["mergelab.pipeline", "mergelab.studies.shared"]


def _request(address, arguments, folder, environment, printed):
    """Run what `python ARGUMENTS` would, adding what it prints to a file. Returns its exit status."""
    with socket.socket(socket.AF_UNIX) as connection, connection.makefile("rw") as stream:
        connection.connect(address)
        print(json.dumps([arguments, folder, environment, printed], default=str), file=stream, flush=True)
        return int(stream.readline())


def _fork_jobs_too(address, printed):
    from snakemake.script import PythonScript

    def execute_script(self, fname, edit=False):
        self.bench_record.running_time, self.bench_record.process_gone = 0, True  # a fork is not measured
        if status := _request(address, [fname], Path.cwd(), dict(os.environ), printed):
            raise subprocess.CalledProcessError(status, fname)

    PythonScript.execute_script = execute_script


def _as_python_would(arguments):
    """Returns the exit status."""
    try:
        if arguments[0] == "-m":
            sys.argv = arguments[1:]
            runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
        else:
            sys.argv = arguments
            runpy.run_path(sys.argv[0], run_name="__main__")
    except SystemExit as ending:
        if isinstance(ending.code, str):
            print(ending.code, file=sys.stderr)
            return 1
        return ending.code or 0
    except BaseException:
        traceback.print_exc()
        return 1
    return 0


class _Handler(socketserver.StreamRequestHandler):
    def handle(self):
        arguments, folder, environment, printed = json.loads(self.rfile.readline())
        if child := os.fork():
            self.wfile.write(b"%d\n" % os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
            return
        os.chdir(folder)
        os.environ.clear()
        os.environ.update(environment)
        file = os.open(printed, os.O_WRONLY | os.O_APPEND)
        os.dup2(file, sys.stdout.fileno())
        os.dup2(file, sys.stderr.fileno())
        _fork_jobs_too(self.server.server_address, printed)
        status = _as_python_would(arguments)
        atexit._run_exitfuncs()
        os._exit(status)


class _Server(socketserver.ForkingMixIn, socketserver.UnixStreamServer):
    pass


def _serve(address):
    for name in LIBRARIES:
        importlib.import_module(name)
    for package in map(importlib.import_module, OWN_PACKAGES):
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            importlib.import_module(module.name)
    gc.freeze()  # or each fork would copy every page, to collect garbage in it
    server = _Server(address, _Handler)
    threading.Thread(target=lambda: (os.read(sys.stdin.fileno(), 1), os._exit(0)), daemon=True).start()  # with pytest
    print("ready")
    server.serve_forever()


@cache
def _server():
    folder = tempfile.TemporaryDirectory()
    address = f"{folder.name}/socket"
    environment = {**os.environ, "OPENBLAS_NUM_THREADS": "1"}  # as `tune_process` sets it before a job's imports
    command = [sys.executable, "-u", __file__, address]
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=environment)
    assert process.stdout.readline() == "ready\n"
    return address, folder, process


def python(arguments, folder):
    """The exit status of `python ARGUMENTS` in a folder, and what it printed."""
    with tempfile.NamedTemporaryFile("r", encoding="utf-8") as printed:
        return _request(_server()[0], arguments, folder, dict(os.environ), printed.name), printed.read()


if __name__ == "__main__":
    _serve(sys.argv[1])
