"""Builds the wheel: make compiles the library and the command, and auditwheel adds what they need."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from setuptools import Distribution, setup
from setuptools.command.bdist_wheel import bdist_wheel
from setuptools.command.build_py import build_py

HEADER = Path("include/ulpbench.h").read_text(encoding="utf-8")


class NativeDistribution(Distribution):
    def has_ext_modules(self) -> bool:
        return True


class BuildWithMake(build_py):
    def run(self) -> None:
        super().run()
        subprocess.run(["make", "-s", f"-j{os.cpu_count()}", "package"], check=True)
        native = Path(self.build_lib, "ulpbench/native")
        shutil.copytree("build/package", native, dirs_exist_ok=True)
        shutil.copy("scripts/libdevice", native / "ulpbench-libdevice")


class RepairedWheel(bdist_wheel):
    def get_tag(self) -> tuple[str, str, str]:
        """The library is loaded by ctypes, so one wheel serves every Python."""
        return "py3", "none", super().get_tag()[2]

    def run(self) -> None:
        super().run()
        wheels = Path(str(self.dist_dir))
        with tempfile.TemporaryDirectory() as folder:
            plain = shutil.move(next(wheels.glob("ulpbench-*-linux_*.whl")), folder)
            subprocess.run(
                [sys.executable, "-m", "auditwheel", "repair", "-w", wheels, plain], check=True
            )


setup(
    version=re.findall(r'#define ULPBENCH_VERSION "(.*)"', HEADER)[0],
    distclass=NativeDistribution,
    cmdclass={"build_py": BuildWithMake, "bdist_wheel": RepairedWheel},
    options={"build": {"build_base": "build/python"}},
)
