"""What `make setup` asks for on a bare system. Stand-ins for dpkg and apt record it, and install nothing."""
import os

from support import TOP, Case, make, sh

STAND_INS = {"dpkg-query": "exit 1", "apt-get": "", "apt-cache": "echo 'Candidate: 1'", "sudo": '"$@"'}


class Setup(Case):
    def packages(self, *goals):
        for name, script in STAND_INS.items():
            self.write(f"bin/{name}", f"#!/bin/sh\n{script}\n").chmod(0o755)
        # With -n, make only prints the command of `setup`, and -o keeps it from building the other goals.
        others = [word for goal in goals for word in ("-o", goal)]
        command = next(line for line in make("-n", *others, "setup", *goals, cwd=TOP).splitlines() if "setup" in line)
        said = sh("sh", "-c", command, cwd=TOP, env=self.env | {"PATH": f"{self.dir}/bin:{os.environ['PATH']}"})
        return set(said.removeprefix("Installing:").split())

    def test_the_demo_needs_only_the_builds_packages(self):
        lines = [line.split() for line in (TOP / ".ci/packages").read_text().splitlines()]
        build = {choice.split("|")[0] for words in lines if words[:1] == ["build"] for choice in words[1:]}
        self.assertIn("gcc", build)
        self.assertEqual(self.packages("demo"), build)
        self.assertLess(build | {"gcc-aarch64-linux-gnu"}, self.packages("test"))
