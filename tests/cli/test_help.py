"""The help pages, and the manual page, completions and manual that must cover the same commands."""
import re
import shutil
import subprocess
import unittest

from harness import PROGRAM, ROOT, Case

PACKAGING = ROOT / "packaging"


class Help(Case):
    def setUp(self):
        super().setUp()
        self.commands = re.findall(r"^  ([a-z]+)  ", self.page(), re.M)
        self.assertLessEqual({"ls", "find", "dump", "diff"}, set(self.commands))

    def page(self, *topic):
        return self.output("help", *topic).decode()

    def options(self, topic):
        return set(re.findall(r"^  (?:-., |    )(--[\w-]+)", self.page(topic), re.M))

    def test_each_page_opens_with_examples(self):
        self.assertEqual(self.output("--help").decode(), self.page())
        for command in self.commands:
            page = self.page(command)
            self.assertEqual(self.output(command, "--help").decode(), page)
            self.assertEqual(re.search(r"^\w.*:\n  .*", page, re.M)[0].split()[:3],
                             ["Examples:", "h5quill", command])

    def test_the_options_for_drivers_have_their_own_page(self):
        self.assertLessEqual({"--filedriver", "--s3-cred"}, self.options("drivers") - self.options("ls"))

    def test_an_unknown_topic(self):
        self.assertIn("no command 'lsd'", self.refusal("help", "lsd"))

    def test_a_misspelt_command_gets_a_suggestion(self):
        self.assertIn("did you mean 'export'?", self.refusal("exprot", "f.h5"))
        self.assertIn("did you mean 'stats'?", self.refusal("help", "stat"))
        self.assertNotIn("did you mean", self.refusal("frobnicate", "f.h5"))

    def test_a_misspelt_option_gets_a_suggestion(self):
        for command, typed, meant in [("ls", "--jsno", "json"), ("ls", "-json", "json"),
                                      ("ls", "--JSON", "json"), ("dump", "--prop", "properties"),
                                      ("dump", "--datset=x", "dataset"), ("stats", "--thread=2", "threads"),
                                      ("repack", "--compression", "compress"),
                                      ("compile", "--froce", "force")]:
            self.assertEqual(self.refusal(command, typed, "f.h5"),
                             f"h5quill: unknown option '{typed.split('=')[0]}'; did you mean '--{meant}'?\n")
        for typed in "--colourful", "-Z", "--":
            self.assertIn("see 'h5quill dump --help'", self.refusal("dump", typed + "=", "f.h5"))

    def test_the_manual_names_every_command(self):
        manual = (ROOT / "docs" / "commands.md").read_text(encoding="utf-8")
        self.assertEqual(set(re.findall(r"^\| \[`(\w+)`\]\(", manual, re.M)), set(self.commands))

    def test_the_manual_page_has_every_command_and_option(self):
        subprocess.run([PACKAGING / "make-man-page", PROGRAM, self.tmp / "page"], check=True)
        parts = re.split(r"^\.SH (.*)\n", (self.tmp / "page").read_text().replace(r"\-", "-"), flags=re.M)
        sections = dict(zip(parts[1::2], parts[2::2]))
        self.assertEqual(list(sections)[:3], ["NAME", "SYNOPSIS", "EXAMPLES"])
        common = sections["OPTIONS OF EVERY COMMAND"] + sections["OPTIONS FOR FILE DRIVERS AND S3"]
        for command in self.commands:
            entries = re.findall(r"^\.TP\n\.B (?:-., )?(--[\w-]+)", sections[command.upper()] + common, re.M)
            self.assertEqual(set(entries), self.options(command) | self.options("drivers"), command)

    def check_completion(self, complete):
        self.assertLessEqual({*self.commands, "help"}, complete(""))
        tools = re.findall(r"(?m)^    (h5dump.*)", self.output("--help").decode())[0].split()
        self.assertEqual(complete("help", ""), {*self.commands, *tools, "drivers"})
        for command in self.commands:
            self.assertEqual(complete(command, "--"), self.options(command) | self.options("drivers"))

    def shell(self, name, script, *words):
        done = subprocess.run([name, "-c", script, PACKAGING / f"h5quill.{name}", PROGRAM, *words],
                              capture_output=True, check=True, text=True)
        return set(done.stdout.split())

    def test_bash_completion(self):
        script = """source "$0"; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
                    _h5quill "$1"; echo "${COMPREPLY[@]}" """
        self.check_completion(lambda *words: self.shell("bash", script, *words))

    @unittest.skipUnless(shutil.which("zsh"), "needs zsh")
    def test_zsh_completion(self):
        # These stand in for the functions of the completion system, and print what is offered.
        script = """_describe() { print -- ${choices%%:*} }; compadd() { print -- $choices }; _files() { }
                    file=$0 words=("$@") CURRENT=$# PREFIX=$@[-1]; () { source $file }"""
        self.check_completion(lambda *words: self.shell("zsh", script, *words))
