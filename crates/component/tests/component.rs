//! Sources and install commands, each with the faults that Python or pip would meet.
#![cfg(test)]

use kfpod_component::{Component, MAX_BYTES, MAX_DEPTH};

/// The first word of each fault's kind, with `?` if it is not certain.
fn faults(image: &str, packages: &str, source: &str) -> String {
    let install = format!(
        "python3 -m pip install 'kfp==2.16.0' '--no-deps' && python3 -m pip install {packages} && \"$0\" \"$@\"\n"
    );
    let source = format!("import kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\n{source}\n");
    let run = "_KFP_RUNTIME=true ephemeral_component.py";
    let command = ["sh", "-c", &install, "sh", "-ec", run, &source].map(String::from);
    let args = ["--function_to_execute", "f"].map(String::from);
    let analysis = Component::of(image, &command, &args).unwrap().analyze();
    let words = analysis.faults.iter().map(|fault| {
        let kind = format!("{:?}", fault.kind).replace("Install(", "").replace("Output(", "");
        kind.split([' ', ')']).next().unwrap().to_owned() + if fault.is_certain { "" } else { "?" }
    });
    words.collect::<Vec<_>>().join(" ")
}

#[track_caller]
fn assert_faults(cases: &[(&str, &str)]) {
    for (source, expected) in cases {
        assert_eq!(faults("python:3.12-slim", "", source), *expected, "{source}");
    }
}

#[test]
fn names_follow_pythons_scopes() {
    assert_faults(&[
        ("def f():\n np.ones(1)\n np.ones(2)", "UndefinedName"),
        ("def f(a):\n if a: return\n np.ones(1)", "UndefinedName?"),
        ("def f():\n def g(): np\n g()", "UndefinedName"),
        ("def f():\n def g(): np", "UndefinedName?"),
        ("def f():\n class A:\n  n = 1\n  def g(self): n", "UndefinedName?"),
        ("def f():\n class A:\n  n = [1]\n  m = [i for i in n]", ""),
        ("def f():\n [i for i in 'a']\n i", "UndefinedName"),
        ("def f():\n [(j := i) for i in 'a']\n j", ""),
        ("def f():\n def g[T](x: T): pass\n y: Missing = 1", ""),
        ("def f(a):\n match a:\n  case [x, *y]: x, y", ""),
        ("def f():\n dsl.importer()", "AuthoringName"),
    ]);
}

#[test]
fn a_variable_needs_a_value_on_every_path() {
    assert_faults(&[
        ("def f():\n x = 1\n del x\n x", "UnboundLocal"),
        ("def f():\n os.sep\n import os", "UnboundLocal"),
        ("def f(a):\n for i in a: n += i", "UnboundLocal?"),
        ("def f(a):\n if a: x = 1\n x", "UnboundLocal?"),
        ("def f(a):\n if a: x = 1\n if a: x", ""),
        ("def f(a):\n import sys\n if a: x = 1\n else: sys.exit(1)\n x", ""),
        ("def f(a):\n try: x = a()\n except OSError: print()\n x", "UnboundLocal?"),
        ("def f(a):\n try: x = a()\n finally: print()\n x", ""),
    ]);
}

#[test]
fn results_match_the_signature() {
    assert_faults(&[
        ("def f() -> int:\n pass", "NoResult"),
        ("def f() -> int:\n while True: pass", ""),
        ("def f() -> Model:\n pass", ""),
        ("def f() -> float:\n return 1", ""),
        ("def f() -> str:\n n = 1\n return n", "WrongType"),
        (
            "def f() -> int:\n global n\n n = ''\n def g():\n  global n\n  n = 1\n g()\n return n",
            "",
        ),
        ("def f():\n return 'a'", "Undeclared"),
        ("def f() -> NamedTuple('O', a=int, b=int):\n return (1,)", "WrongLength"),
        ("def f() -> NamedTuple('O', a=int):\n return NamedTuple('O', b=int)(1)", "MissingField"),
        ("def f(n: OutputPath(int), m: OutputPath('Model')):\n pass", "UnwrittenPath"),
    ]);
}

#[test]
fn imports_need_the_image_or_a_package() {
    for (image, packages, module, expected) in [
        ("python:3.12", "", "numpy", "MissingModule"),
        ("python:3.12", "'Scikit_Learn>=1'", "numpy", ""),
        ("python:3.12", "six", "numpy", "MissingModule?"),
        ("python:3.12", "our-own", "numpy", ""),
        ("team/python:3.12", "", "numpy", ""),
        ("registry.hub.docker.com/library/python:3.12@sha256:0f", "", "numpy", "MissingModule"),
        ("python:3.13", "", "cgi", "OtherPythonsModule"),
        ("python:3.8", "", "os", "UnsupportedPython"),
        ("own", "'numpy=>1'", "os", "InvalidRequirement"),
        ("own", "'scikit-==1.0'", "os", "InvalidRequirement"),
        ("own", "'requests[a, socks.]>=2'", "os", "InvalidRequirement"),
        ("own", "'zope.interface[test_all] >=5.'", "os", ""),
        ("own", "'numpy>=1.*' --index-url https://a.example ./b", "os", ""),
    ] {
        let source = format!("def f():\n import {module}");
        assert_eq!(faults(image, packages, &source), expected, "{image} {packages}");
    }
}

#[test]
fn code_that_provides_or_tests_for_a_module_may_import_it() {
    for (before, expected) in [
        (r"run('cd /a;pip\tinstall lake')", ""),
        (r"run('ls\npip install lake')", ""),
        ("run(['git', 'clone', 'https://git.example/lake'])", ""),
        ("open('./lake.py', 'w')", ""),
        ("if not run.find_spec('lake'): return", ""),
        ("run('python other.py'), run('git status')", "MissingModule"),
        ("import sys\n if sys.version_info < (3, 13): return", ""),
        ("import sys\n if sys.version_info >= (3, 12): return", ""),
        ("import sys\n if sys.version_info >= (3, 13): return", "MissingModule"),
    ] {
        assert_faults(&[(&format!("def f(run):\n {before}\n import lake"), expected)]);
    }
}

#[test]
fn deep_and_long_sources_do_not_overflow_the_stack() {
    for (open, close) in
        [("(", ")"), ("-", ""), ("1+", ""), ("lambda a, b: ", ""), ("", ".a"), ("[1,", "]")]
    {
        let nested = |n: usize| format!("def f(x):\n {}x{}", open.repeat(n), close.repeat(n));
        assert_faults(&[(&nested(100_000), "TooDeep?"), (&nested(MAX_DEPTH / 5), "")]);
        (MAX_DEPTH - 12..MAX_DEPTH).for_each(|n| _ = faults("own", "", &nested(n)));
    }
    assert_eq!(faults("own", "", &"#".repeat(MAX_BYTES)), "TooLong?");
}
