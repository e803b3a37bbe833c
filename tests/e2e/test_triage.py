"""Each bug of a command gets its own test, from what the real runtimes print."""

import pytest
from project import Project, command_project

RUST = """
    use std::io::Read;
    fn first(b: &[u8]) { b.get(99).unwrap(); }
    fn second(b: &[u8]) { b.get(99).unwrap(); }
    fn main() {
        let mut b = Vec::new();
        std::io::stdin().read_to_end(&mut b).unwrap();
        match b.first() { Some(b'1') => first(&b), Some(b'2') => second(&b), _ => {} }
    }
    """
GO = """
    package main
    import ("io"; "os")
    type reader struct{}
    func (r *reader) first(b []byte) byte { return b[99] }
    func second(b []byte) byte { return b[99] }
    func main() {
        b, _ := io.ReadAll(os.Stdin)
        if len(b) > 0 && b[0] == '1' { (&reader{}).first(b) }
        if len(b) > 0 && b[0] == '2' { second(b) }
    }
    """
JAVA = """
    package shop;
    public class Tool {
      static int first() { return Integer.parseInt("x"); }
      static int second() { return Integer.parseInt("x"); }
      public static void main(String[] a) throws Exception {
        int c = System.in.read();
        try { if (c == '1') first(); if (c == '2') second(); } catch (Exception e) { throw new RuntimeException(e); }
      }
    }
    """
NODE = """
    const first = (o) => { return o.a.b; };
    function second(o) { return o.a.b; }
    const c = require("fs").readFileSync(0, "utf8")[0];
    try { if (c === "1") first({}); if (c === "2") second({}); } catch (cause) { throw new Error("no", { cause }); }
    """
PYTHON = """
    import sys
    def first(): return 1 // 0
    def second(): return 1 // 0
    try:
        {"1": first, "2": second}.get(sys.stdin.read(1), str)()
    except Exception as error:
        raise RuntimeError("no") from error
    """
UNSET = """
    #include <stdio.h>
    #include <stdlib.h>
    char* first(void) { return malloc(1); }
    char* second(void) { return malloc(1); }
    int main(void) {
      int c = getchar();
      if (c != '1' && c != '2') return 0;
      if (*(c == '1' ? first() : second())) puts("set");
    }
    """
RACE = """
    #include <pthread.h>
    #include <stdio.h>
    #include <unistd.h>
    int shared, late;
    void* first(void* p) { usleep(late == '1' ? 30000 : 0); shared = 1; return p; }
    void second(void) { usleep(late == '2' ? 30000 : 0); shared = 2; }
    int main(void) {
      pthread_t other;
      if ((late = getchar()) < 0) return 0;
      pthread_create(&other, 0, first, 0);
      second();
      return pthread_join(other, 0);
    }
    """
NOISY_SHELL = {"RUST_BACKTRACE": "full", "GOTRACEBACK": "none", "NODE_OPTIONS": "--stack-trace-limit=0", "LC_ALL": "C"}


def tool(tmp_path, file, source, build, argv, **settings):
    target = {"kind": "command", "argv": argv.split(), **({"build": build} if build else {}), **settings}
    return Project.create(tmp_path, files={file: source, "pawl.json": {"replays": 2, "targets": {"tool": target}}})


@pytest.mark.parametrize("file, source, build, argv", [
    ("main.rs", RUST, "rustc -g main.rs -o tool", "./tool"),
    ("main.go", GO, "go build -o tool main.go", "./tool"),
    ("src/shop/Tool.java", JAVA, "javac -d out src/shop/Tool.java", "java -XX:TieredStopAtLevel=1 -cp out shop.Tool"),
    ("main.js", NODE, "", "node main.js"),
    ("main.py", PYTHON, "", "python3 main.py"),
    ("main.c", UNSET, "clang -g -fsanitize=memory -fsanitize-memory-track-origins main.c -o tool", "./tool")],
    ids=lambda value: value if "." in value and " " not in value and "./" not in value else "")
def test_the_same_failure_in_two_places_is_two_bugs_in_any_shell(tmp_path, file, source, build, argv):
    project = tool(tmp_path, file, source, build, argv)
    findings = project.pawl("save", "tool", project.inputs("1", "2"), "--minimize-time", 0).findings
    assert {(one["signature"]["file"], one["signature"]["function"], one["regression"]) for one in findings} == {
        (file, "first", "saved"), (file, "second", "saved")}
    assert set(project.pawl("verify", "--ci", code=1, env=NOISY_SHELL).verdicts.values()) == {"reproduced"}


def test_a_race_is_one_bug_whichever_access_comes_first(tmp_path):
    project = tool(tmp_path, "main.c", RACE, "cc -g -fsanitize=thread main.c -o tool", "./tool")
    (finding,) = project.pawl("save", "tool", project.inputs("1", "2"), "--minimize-time", 0).findings
    assert (finding["signature"]["type"], finding["inputs"]) == ("data-race", 2)
    project.configure("tool", build="cc -g main.c -o tool")
    assert project.pawl("verify", "--ci", code=2).verdict(finding) == "not_run"


def test_a_regression_under_a_coarser_signature_keeps_its_id(tmp_path):
    # Without a stack, pawl signs a failure by its message alone, as release 1.0 did for every one of Node.
    source = "Error.stackTraceLimit = 0;\n" + NODE.replace("\n    ", "\n")
    project = tool(tmp_path, "main.js", source, "", "node main.js")
    old = project.save("tool", "1", "--minimize-time", 0)
    assert old["signature"]["file"] is None
    project.write("main.js", NODE)
    project.replace("main.js", 'throw new Error("no", { cause });', "throw cause;")
    project.change_json(old["manifest"], lambda manifest: manifest["signature"].update(
        message="TypeError: Cannot read properties of undefined (reading *)"))
    assert project.pawl("verify", "--ci", code=1).verdict(old) == "reproduced"
    known, new = project.pawl("save", "tool", project.inputs("1", "2"), "--minimize-time", 0).findings
    assert (known["id"], known["regression"], new["regression"]) == (old["id"], "known", "saved")


@pytest.mark.parametrize("name, pattern", [("a crash.grid", "*.grid"), ("Gridfile", "*/Gridfile")])
def test_a_command_gets_a_copy_with_the_name_that_it_needs(tmp_path, name, pattern):
    script = f'case $1 in {pattern}) ;; *) exit 0 ;; esac\ngrep -q bad "$1" && [ ! -e fixed ] && exit 3\nrm "$1"\n'
    project = command_project(tmp_path, script, argv=["sh", "tool.sh", "{input}"])
    (tmp_path / name).write_text("too bad")
    (finding,) = project.pawl("save", "tool", tmp_path / name).findings
    project.write("fixed", "")
    before = project.state()
    assert project.pawl("verify", "--ci").verdict(finding) == "passed"
    project.run("sh", finding["test"]["file"])
    assert project.state() == before and (tmp_path / name).exists()


def test_a_folder_is_one_input(tmp_path):
    script = 'grep -q bad "$1/sub/a" && [ -e "$1/b" ] && [ ! -e fixed ] && exit 3\nexit 0\n'
    project = command_project(tmp_path, script, argv=["sh", "tool.sh", "{input}"], input="folder")
    case = Project(tmp_path / "case", tmp_path)
    for name in ("sub/a", "sub/idle", "b", "other/c"):
        case.write(name, "this is bad news")
    (finding,) = project.pawl("save", "tool", case.root).findings
    witness = finding["witness"]["file"]
    assert project.run("tar", "-tf", witness).out.split() == ["./", "./b", "./sub/", "./sub/a"]
    assert project.run("tar", "-xOf", witness).out == "bad"
    assert project.pawl("verify", "--ci", code=1).verdict(finding) == "reproduced"
    project.write("fixed", "")
    assert project.pawl("verify", "--ci").verdict(finding) == "passed"


@pytest.mark.parametrize("argv", ["node main.js", "java -jar absent.jar", "ls {input}/"])
def test_a_failure_of_the_call_itself_gets_no_test_and_no_exit_0(tmp_path, argv):
    project = tool(tmp_path, "main.js", 'require("absent");', "", argv)
    (finding,) = project.pawl("save", "tool", project.inputs("x"), code=1).findings
    assert (finding["status"], finding["regression"]) == ("exploratory", "none")
