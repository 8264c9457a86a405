"""Input as editors, word processors and spreadsheets save it, and names that must stay text."""

import ast
import csv
import gzip
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest
from support import ROOT, figures, millrace, sets


def seed(name):
    return (ROOT / "tests/fixtures/fuzz" / name).read_text()


CASE = """# Kühlung, 20 °C
domain = { size = [6.0, 2.0], cells = [48, 16], origin = [-1.0, -1.0] }
fluid.kinematic_viscosity = 0.05
solver = { collision = "bgk", time_step = 0.01, lattice = "D2Q9", precision = "fp64" }
boundary.x_min = { type = "velocity", velocity = ["table('inflow.csv', t)", 0.0] }
boundary.x_max = { type = "pressure" }
body = [
  { name = "stl", shape = "mesh", file = "a.stl" },
  { name = "obj", shape = "mesh", file = "a.obj", translate = [1.0, 0.0] },
  { name = "ply", shape = "mesh", file = "a.ply", translate = [2.0, 0.0] },
  { name = "wing", shape = "airfoil", file = "wing.dat", position = [3.0, 0.0] },
]
reaction = [{ file = "decay.ode" }]
run.steps = 80
[[kernel]]
code = '''
mean = (c[1,0] + c[-1,0]) / 2 # Mittelwert für c
c = 0.5 * (c + mean)
'''
"""
FILES = {
    "case.toml": CASE,
    "inflow.csv": "Zeit,Größe\nµs,°C\n0,0.25\n1,1.5\n",
    "decay.ode": "# 1 µM\nstates(c = ScalarParam(1.5, unit='µM'))\ndc_dt = -c * x # für c\n",
    "wing.dat": seed("airfoil_selig").replace("wedge", "Göttingen"),
    "a.stl": seed("stl_text").replace("solid a", "solid Körper"),
    "a.obj": "# Körper\no Körper\n" + seed("obj_tetrahedron"),
    "a.ply": seed("ply_text").replace("element vertex", "comment Körper\nelement vertex"),
}
WAYS = {
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "tabs": lambda text: text.replace(" ", "\t").encode(),
    "no final newline": lambda text: text.rstrip().encode(),
    # Only the comments, titles, headers and units of FILES have characters outside ASCII.
    "stray bytes": lambda text: text.encode("latin-1"),
}
NOT_TEXT = {
    "UTF-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16, big-endian": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "UTF-16 with no mark": lambda text: text.encode("utf-16-le"),
    "compressed": lambda text: gzip.compress(text.encode(), mtime=0),
}


def save(folder, encode=str.encode, changed=()):
    Path(folder).mkdir()
    for name, text in (FILES | dict(changed)).items():
        Path(folder, name).write_bytes(encode(text))
    return f"{folder}/case.toml"


def outcome(case, folder, **environment):
    millrace("run", case, "-o", folder, **environment)
    return figures(folder), Path(folder, "history.csv").read_bytes()


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clean")
    result = outcome(save(folder / "in"), folder / "out")
    assert all(body["force"][0] != 0 for body in result[0]["bodies"].values())
    return result


@pytest.mark.parametrize("way", WAYS)
def test_the_way_of_saving_changes_nothing(way, clean):
    assert outcome(save("my files (2)", WAYS[way]), "my results") == clean
    assert outcome("my results/case.toml", "again") == clean


@pytest.mark.parametrize("way", NOT_TEXT)
@pytest.mark.parametrize("name", FILES)
def test_a_file_that_is_not_utf8_text_gets_the_one_message(name, way, clean):
    case = save("in")
    Path("in", name).write_bytes(NOT_TEXT[way](FILES[name]))
    if way == "compressed" and name.startswith("a."):
        assert outcome(case, "out") == clean
        return
    message = millrace("run", case, status=2).stderr
    if way == "compressed" and name not in ("case.toml", "decay.ode"):
        assert f"{name} is compressed with gzip" in message
    else:
        assert f"{name}: it is not UTF-8 text. Save it as UTF-8" in message


@pytest.mark.parametrize(
    ("name", "plain", "written"),
    [
        ("case.toml", b"0.05", b"0.0\xb05"),
        ("case.toml", b"-1.0,", b"\x961.0,"),
        ("case.toml", b'"bgk"', b'"bgk\xa0"'),
        ("case.toml", b'"a.stl"', b'"\xe4.stl"'),
        ("case.toml", b"'inflow.csv'", b"'infl\xf6w.csv'"),
        ("case.toml", b"0.5 * (c", b"0.5 \xd7 (c"),
        ("decay.ode", b"-c", b"\x96c"),
        ("inflow.csv", b"0,0.25", b"\x961,\x962"),
        ("inflow.csv", b"0,0.25", b"0\xa00.25"),
        ("wing.dat", b"ttingen\n", b"ttingen\n\xa0"),
        ("wing.dat", b"ttingen\n", b"ttingen\n1.0\xa0 0.0 0.0\n"),
        ("a.stl", b"vertex ", b"vertex \x96"),
        ("a.obj", b"v 0.5", b"\xa0v 0.5"),
        ("a.obj", b"\nf ", b"\n\xa0 f "),
        ("a.ply", b"-0.5", b"\x960.5"),
        ("a.ply", b"element face", b"element\xa0face"),
    ],
)
def test_a_stray_byte_in_a_number_a_word_or_a_path_is_reported(name, plain, written):
    case = save("in")
    Path("in", name).write_bytes(FILES[name].encode().replace(plain, written, 1))
    message = millrace("run", case, status=2).stderr
    assert "byte that is not UTF-8" in message and name in message


def test_a_run_resumes_after_its_files_are_saved_as_utf8():
    millrace(
        "run", save("old", WAYS["stray bytes"]), "-o", "out", *sets("checkpoint.every_steps=40")
    )
    Path("out/case.toml").read_text(encoding="utf-8")  # raises if a stray byte was copied
    millrace("run", save("new"), "-o", "out", "--resume", *sets("run.steps=90"))
    assert figures("out")["steps"] == 90


def test_spellings_change_nothing(clean):
    case = CASE.replace('"bgk"', '"BGK"').replace("D2Q9", "d2q9").replace('"mesh"', '"Mesh"')
    case = case.replace(".0,", ",").replace(".0]", "]").replace("= 80", "= 8e1")
    case = case.replace("[48, 16]", "[4.8e1, 16.0]")
    assert outcome(save("in", changed={"case.toml": case}), "out") == clean


def test_decimal_commas_in_tables_change_nothing(clean):
    table = FILES["inflow.csv"].replace(",", ";").replace(".", ",")
    changed = {"inflow.csv": table, "wing.dat": FILES["wing.dat"].replace(".", ",")}
    assert outcome(save("in", changed=changed), "out") == clean


def test_the_locale_changes_nothing(clean):
    # Turkish has a decimal comma, and an I whose small letter is not i.
    subprocess.run(["localedef", "-i", "tr_TR", "-f", "ISO-8859-9", "./comma"], check=True)
    locale = {"LOCPATH": str(Path.cwd()), "LC_ALL": "comma"}
    assert subprocess.check_output(["/usr/bin/printf", "%.1f", "1"], env=locale) == b"1,0"
    case = save("in", changed={"case.toml": CASE.replace('"airfoil"', '"AIRFOIL"')})
    assert outcome(case, "out", MILLRACE_CACHE=str(Path.cwd() / "cache"), **locale) == clean


@pytest.mark.parametrize(
    ("name", "plain", "written", "cause"),
    [
        ("case.toml", "0.05", "0,05", "comma"),
        ("case.toml", "[6.0, 2.0]", "[6,0, 2,0]", "comma"),
        ("case.toml", "0.05", '"0,05"', "comma"),
        ("case.toml", "0.5 * (c", "0,5 * (c", "comma"),
        ("case.toml", '"bgk"', "“bgk”", "curly quote"),
        ("case.toml", "'inflow.csv'", "‘inflow.csv’", "curly quote"),
        ("case.toml", "-1.0,", "−1.0,", "minus"),
        ("case.toml", '"a.stl"', r'"C:\Users\a.stl"', "backslash"),
        ("decay.ode", "ScalarParam(1.5, unit='µM')", "1,5", "comma"),
        ("decay.ode", "-c", "–c", "dash"),
        ("inflow.csv", "0,0.25\n1,1.5", "0,0,25\n1,1,5", "comma"),
        ("a.stl", ".", ",", "comma"),
        ("a.obj", ".", ",", "comma"),
        ("a.ply", "0.5", "0,5", "comma"),
        ("a.ply", "-0.5", "−0.5", "minus"),
        ("a.ply", "element face", "element\u00a0face", "non-breaking"),
        ("a.obj", "v 0.5", "v\u00a00.5", "non-breaking"),
        ("a.stl", "vertex ", "vertex\u00a0", "non-breaking"),
        ("case.toml", '"bgk"', '"“bgk”"', "curly quote"),
        ("case.toml", "0.05", '"sin(0,05)"', "comma"),
        ("case.toml", "[6.0, 2.0]", "[6,5, 2]", "comma"),
        ("case.toml", '"a.stl"', r'"data\new.stl"', "backslash"),
        ("case.toml", "0.05", '"max(0,05, 0,01)"', "decimal comma"),
        ("decay.ode", "-c * x", "-Max(c, 0,5)", "decimal comma"),
        ("case.toml", 'file = "wing.dat"', "naca = 0012", "in quotes"),
        ("case.toml", "run.steps = 80", "output.spectrum = False", "small letters"),
    ],
)
def test_what_is_unclear_is_named(name, plain, written, cause):
    case = save("in", changed={name: FILES[name].replace(plain, written)})
    message = millrace("run", case, status=2).stderr
    assert cause in message and name in message
    assert not Path("out").exists()


NAMED = {
    "body": '[{{name={},shape="sphere",center=[0.5,0.5],radius=0.1}}]',
    "probe": "[{{name={},from=[0,0],to=[1,1]}}]",
    "field": "[{{name={}}}]",
    "particles": "[{{name={},count=1}}]",
    "opening": '[{{name={},face="x_min",min=[0,0],max=[0,1],type="pressure"}}]',
}


@pytest.mark.parametrize("kind", NAMED)
def test_a_name_that_could_be_a_path_or_a_formula_is_refused(kind):
    for name in ["../up", "/tmp/x", "..", "=1+1", "+A1", "-A1", "@SUM", "a,b", 'a"<b>', "a\tb", ""]:
        setting = f"{kind}=" + NAMED[kind].format(f"'{name}'")
        assert "cannot be a name" in millrace("run", "cavity", *sets(setting), status=2).stderr
    assert list(Path().iterdir()) == []


@pytest.mark.parametrize("name", ["...toml", "..toml", '=a&b <"c">\'\\{0}\n.toml'])
def test_the_name_of_the_case_file_stays_text(name):
    Path(name).write_text((ROOT / "apps/cases/dispersion.toml").read_text())
    millrace("run", name, *sets("run.steps=2", "output.surfaces=['y_min']"))
    (folder,) = Path("out").iterdir()
    assert figures(folder)["steps"] == 2
    for index in folder.glob("*.pvd"):
        for frame in ElementTree.parse(index).iter("DataSet"):
            assert (folder / frame.get("file")).is_file()
    titles = next(csv.reader((folder / "history.csv").read_text().splitlines()))
    assert all(title[0].isalpha() for title in titles)
    script = ast.parse((folder / "view.py").read_text())
    values = {
        n.target.id: ast.literal_eval(n.value) for n in script.body if hasattr(n, "annotation")
    }
    assert Path(values["FOLDER"]) == folder.resolve()


@pytest.mark.parametrize(
    "text",
    ["a = " + "[" * 10**5, "a." * 10**5 + "a = 1", "#" * (17 << 20)],
    ids=["lists", "keys", "size"],
)
def test_the_limits_on_size_and_nesting(text):
    Path("case.toml").write_text(text)
    message = millrace("check", "case.toml", status=2).stderr
    assert any(word in message for word in ("nest", "MiB"))
