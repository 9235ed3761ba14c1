import io
import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import glassnet
from glassnet.cli import predictions, run

QUICK = "--effort low --hidden 3 --networks 1"


def trials(rows=60, seed=0):
    random = np.random.default_rng(seed)
    load, site = random.uniform(0, 10, rows).round(2), random.choice(["DE", "NA", "FR"], rows)
    y = 2 * load + 5 * (site == "NA") + random.normal(0, 0.1, rows)
    grade = np.where(load > 5, "high", "low")
    return pd.DataFrame({"load": load, "site": site, "y": y.round(3), "grade": grade})


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    trials().to_csv(folder / "data.csv", index=False)
    for target in ("y", "grade"):
        flags = f"--target {target} --use load --use site {QUICK}".split()
        assert run(["fit", f"{folder}/data.csv", *flags, "--out", f"{folder}/{target}.json"]) == 0
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def cli(models, tmp_path, monkeypatch, capsys):
    """Runs a command in a folder that holds data.csv, y.json and grade.json."""
    monkeypatch.chdir(tmp_path)
    for name, content in models.items():
        Path(name).write_bytes(content)

    def command(line, stdin="", status=0):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        capsys.readouterr()
        assert run(line.split()) == status
        return capsys.readouterr()

    return command


def table(text):
    return pd.read_csv(io.StringIO(text), keep_default_na=False)


def test_fit_scores_a_test_file_as_score_does(cli):
    trials(20, seed=1).to_csv("test.csv", index=False)
    fitted = json.loads(cli(f"fit data.csv --target Y --test test.csv --json {QUICK}").out)
    scored = json.loads(cli("score model.json test.csv --json").out)
    assert fitted["test"] == scored
    assert scored["rows"] == 20
    assert scored["rmse"] < 0.5
    assert "y: RMSE" in cli("score model.json test.csv").out


def test_a_messy_file_gives_the_same_model(cli):
    messy = "Trials of May\n\n" + trials().to_csv(index=False, sep=";", decimal=",")
    cli(f"fit - --target y --drop grade {QUICK}", stdin=messy)
    assert cli("predict model.json data.csv").out == cli("predict y.json data.csv").out


def test_predict_keeps_the_users_cells_and_order(cli, monkeypatch):
    monkeypatch.setattr(predictions, "BLOCK_CELLS", 1)
    rows = ["007,NA,1.50,=1+1", "12345678901234567890123,NA,,a b", '008,ZZ,8e0,"x,y"']
    result = cli("predict y.json -", stdin="\n".join(["id,SITE,Load,remark", *rows]))
    lines = result.out.splitlines()
    rows[0] = "007,NA,1.50,'=1+1"
    assert [line.rpartition(",")[0] for line in lines] == ["id,SITE,Load,remark", *rows]
    assert table(result.out)["predicted_y"][0] == pytest.approx(8, abs=0.5)
    assert result.err.count("'ZZ'") == 1


def test_predict_agrees_with_the_library(cli):
    found = table(cli("predict y.json data.csv --interval 0.9").out)
    model = glassnet.load("y.json")
    assert list(found)[-3:] == ["predicted_y", "y_low", "y_high"]
    expected = [model.predict(trials()), *model.interval(trials(), 0.9)]
    np.testing.assert_allclose(found.iloc[:, -3:].T, expected, rtol=1e-12)


def test_predict_classes_to_a_workbook(cli):
    cli("predict grade.json data.csv --out out.xlsx")
    found = glassnet.read_table("out.xlsx")
    pd.testing.assert_frame_equal(found.iloc[:, :4], trials())
    assert (found["predicted_grade"] == found["grade"]).mean() > 0.9
    np.testing.assert_allclose(found["probability_high"] + found["probability_low"], 1)


def test_predict_counts_rows_outside_the_range_once(cli, monkeypatch):
    monkeypatch.setattr(predictions, "BLOCK_CELLS", 1)
    notes = cli("predict y.json -", stdin="load,site\n500,DE\n5,DE\n900,FR\n").err
    assert notes.count("2 of 3 rows an input lies outside") == 1


def test_predict_says_when_its_rows_no_longer_line_up(cli):
    assert "1 empty or comment row" in cli("predict y.json -", "load,site\n5,DE\n,\n6,FR\n").err
    assert cli("predict y.json -", "load,site\n5,DE\n6,FR\n,\n\n").err == ""


@pytest.mark.parametrize(
    ("target", "flags"), [("y", ""), ("y", "--interval 0.9 --flag-unfamiliar"), ("grade", "")]
)
def test_predictions_are_no_inputs_when_the_table_is_fitted_again(cli, target, flags):
    cli(f"predict {target}.json data.csv {flags} --out once.csv")
    cli(f"predict {target}.json once.csv {flags} --out twice.csv")
    other = "grade" if target == "y" else "y"
    for name in ("once.csv", "twice.csv"):
        notes = cli(f"fit {name} --target {target} --drop {other} {QUICK}").err
        assert f"left out 'predicted_{target}'" in notes
        assert glassnet.load("model.json").inputs == ["load", "site"]


def test_labels_like_formulas_stay_text_and_are_read_back(cli):
    labels = {"high": "=1+1", "low": "@SUM(A1)"}
    data = trials().assign(grade=trials()["grade"].map(labels)).rename(columns={"load": "-load"})
    data.to_csv("data.csv", index=False)
    cli(f"fit data.csv --target grade --drop y {QUICK}")
    cli("predict model.json data.csv --out out.csv")
    written = pd.read_csv("out.csv")
    assert written.columns[0] == "'-load"
    assert {*written["grade"], *written["predicted_grade"]} == {"'=1+1", "'@SUM(A1)"}
    assert json.loads(cli("score model.json out.csv --json").out)["accuracy"] > 0.9
    assert "''" not in cli("predict model.json out.csv").out


@pytest.mark.parametrize(
    "line",
    [
        "predict y.json data.csv --out x.parquet",
        "predict y.json data.csv --out x.csv.gz",
        "predict y.json data.csv --out x.JSON",
        "optimize y.json --goal y=10 --out x.mat",
        "sweep data.csv --target y --out x.parquet",
        "fit data.csv --target y --out x.pkl",
        "demo sine --save x.onnx",
    ],
)
def test_an_ending_that_promises_another_format_is_refused(cli, line):
    assert f"cannot write a {Path(line).suffix} file" in cli(line, status=2).err
    assert not list(Path().glob("x.*"))


def test_fit_replaces_a_strangers_model_json_only_if_it_is_named(cli):
    Path("model.json").write_text('{"format": "layers-model"}')
    assert "did not write it" in cli(f"fit data.csv --target y {QUICK}", status=2).err
    assert Path("model.json").read_text() == '{"format": "layers-model"}'
    cli(f"fit data.csv --target y {QUICK} --out model.json")
    cli(f"fit data.csv --target grade {QUICK}")
    assert glassnet.load("model.json").targets == ["grade"]


def test_an_earlier_prediction_is_kept(cli):
    again = cli("predict y.json -", stdin=cli("predict y.json data.csv").out)
    assert list(table(again.out))[-2:] == ["predicted_y", "predicted_y_2"]


def test_without_a_header_the_inputs_move_up_when_the_target_is_absent(cli):
    data = trials().assign(more=lambda t: t["load"] ** 2)[["y", "load", "more"]]
    cli(f"fit - --target x1 {QUICK}", stdin=data.to_csv(index=False, header=False))
    whole = table(cli("predict model.json -", stdin="0.5,2.5,6.25\n").out)
    inputs_only = table(cli("predict model.json -", stdin="2.5,6.25\n").out)
    assert whole["predicted_x1"][0] == inputs_only["predicted_x1"][0]


def test_columns_take_their_roles(cli):
    data = trials().assign(specimen=np.arange(60) // 3, w=2.0, code=[1, 2, "3+"] * 20)
    roles = "--target y --drop grade --group specimen --weight w --category code --missing -200"
    cli(f"fit - {roles} {QUICK}", stdin=data.to_csv(index=False))
    model = glassnet.load("model.json")
    assert model.inputs == ["load", "site", "code"]
    marked, empty = (f"load,site,code\n{load},DE,1\n" for load in (-200, "NA"))
    found = [table(cli("predict model.json -", stdin=text).out) for text in (marked, empty)]
    assert found[0]["predicted_y"][0] == found[1]["predicted_y"][0]


def test_inspect_a_table_and_a_model(cli):
    text = "day;x;c;bad\n2024-01-01;1,5;a;1\n2024-01-02;NA;b;2\n2024-01-03;2;a;oops\n"
    found = json.loads(cli("inspect - --json", stdin=text).out)
    assert found["rows"] == 3
    kinds = [(column["kind"], column["missing"]) for column in found["columns"]]
    assert kinds == [("date", 0), ("number", 1), ("category", 0), ("mixed", 0)]
    assert found["read"]["decimal"] == "comma"
    assert "'DE', 'FR', 'NA'" in cli("inspect y.json").out
    assert json.loads(cli("inspect y.json --json").out)


def test_divergence_is_named_and_the_old_model_is_kept(cli, models):
    result = cli("fit data.csv --target y --solver sgd --learning-rate 1000 --out y.json", status=1)
    assert "diverged" in result.err
    assert "learning_rate 1000" in result.err
    assert Path("y.json").read_bytes() == models["y.json"]


@pytest.mark.parametrize("flags", ["--out no/model.json", "--out .", "--test nothing.csv"])
def test_a_bad_path_is_found_before_training(cli, monkeypatch, flags):
    monkeypatch.setattr("glassnet.fitting.fit", lambda *_, **__: pytest.fail("it trained"))
    assert cli(f"fit data.csv --target y {flags}", status=2).err.startswith("error: cannot")


@pytest.mark.parametrize("line", ["predict {} data.csv", "score {} data.csv", "export {} m.c"])
def test_a_damaged_or_newer_model(cli, models, line):
    Path("cut.json").write_bytes(models["y.json"][:500])
    Path("new.json").write_text(json.dumps(json.loads(models["y.json"]) | {"version": 999}))
    assert "damaged" in cli(line.format("cut.json"), status=2).err
    assert "upgrade glassnet" in cli(line.format("new.json"), status=2).err


def test_a_files_text_cannot_drive_the_terminal(cli):
    result = cli("inspect -", stdin="load \x1b[2J,y\n" + "1,2\n3,4\n" * 20)
    assert "\x1b" not in result.out + result.err
    assert "\\x1b[2J" in result.out


@pytest.mark.parametrize(
    ("line", "stdin", "message"),
    [
        ("fit data.csv", "", "'load', 'site', 'y', 'grade'"),
        ("fit data.csv --target lod", "", "did you mean 'load'"),
        ("fit nothing.csv --target y", "", "no such file"),
        ("fit - --target y", "", "it is empty"),
        ("fit - --target y", "x,y\n", "no rows"),
        ("fit - --target y", "x,y\n1,2\n3\n4,5\n", "row 3 has 1 cell"),
        ("fit - --target y", "GIF89a" + "\x01\x00\x02" * 50, "not a table"),
        ("fit data.csv --target y --solver lm --hidden 100,100", "", "5,000 weights"),
        ("fit data.csv --target y --out model.c", "", "glassnet export"),
        ("predict nothing.json data.csv", "", "nothing.json"),
        ("predict y.json -", "1,2,3\n4,5,6\n", "3 columns and no header"),
        ("fit - --target y", "y\n1\n2\n", "one column"),
        ("fit - --target y", "x,y\n1,1\n2,2\nabc,3\n4,4\n5,6\n", "row 4 has 'abc'"),
        ("fit - --target y --weight w", "x,w,y\n1,1,1\n2,-1,2\n", "row 3"),
        ("fit data.csv --target y --use y", "", "is a target"),
        ("fit data.csv --target y --hidden a,b", "", "--hidden"),
        ("fit data.csv --target y --hidden 100000,100000", "", "weights"),
        ("fit data.csv --target y --solver adm", "", "did you mean 'adam'"),
        ("fit data.csv --target y --epochs many", "", "--epochs"),
        ("fit data.csv --target y site", "", "did not expect"),
        ("fit data.csv --target y --out no/folder.json", "", "cannot write"),
        ("fit data.csv --target y --out ./data.csv", "", "is an input"),
        ("fit data.csv --target y --test - --out y.json", "a,b\n1,2\n", "no column"),
        ("predict y.json data.csv --out y.json", "", "is an input"),
        ("predict y.json - --out data.csv", "load\n1\n", "no column 'site'"),
        ("predict y.json -", "load,site\n1,DE\n2,DE\ninf,DE\n", "row 4"),
        ("predict y.json data.csv --interval 95", "", "below 1"),
        ("predict grade.json data.csv --interval 0.9", "", "regression"),
        ("predict data.csv y.json", "", "data.csv"),
        ("score y.json -", "load,site\n1,DE\n", "no column 'y'"),
    ],
)
def test_bad_input_gets_one_line_and_changes_nothing(cli, models, line, stdin, message):
    result = cli(line, stdin, status=2)
    assert result.out == ""
    assert len([line for line in result.err.splitlines() if not line.startswith("note")]) == 1
    assert message in result.err
    assert {path.name: path.read_bytes() for path in Path().iterdir()} == models


@pytest.fixture
def german(cli):
    """model.json, fitted on thousands points, decimal commas, percentages and grams."""
    random = np.random.default_rng(0)
    rows = random.uniform([1, 10, 100], [9, 60, 900], (30, 3))
    lines = [f"{a:.3f};{b:.0f}%;{c:.0f} g;{f'{a + b:.1f}'.replace('.', ',')}" for a, b, c in rows]
    cli(f"fit - --target y {QUICK}", stdin="\n".join(["speed;share;mass;y", *lines]))
    return glassnet.load("model.json").predict([[1500, 0.15, 462]])[0]


def test_new_rows_are_read_in_the_format_trained_on(cli, german):
    for row in ("1.500,15%,462 g", "1500,0.15,462"):
        result = cli("predict model.json -", stdin=f"SPEED,share,mass\n{row}\n")
        assert table(result.out)["predicted_y"][0] == pytest.approx(german)
        assert "in training" in result.err
    for row, message in [
        ("1500,15,462", "write 15%"),
        ("1500,15%,1 kg", "trained in 'g'"),
        ("1.500,15.5%,462", "--decimal"),
    ]:
        text = f"speed,share,mass\n{row}\n"
        assert message in cli("predict model.json -", stdin=text, status=2).err
    assert "bare numbers" in cli("predict y.json -", stdin="load,site\n2 kN,DE\n", status=2).err


def test_predict_writes_one_decimal_mark(cli):
    lines = cli("predict y.json -", stdin="load;site;rest\n1.000,5;DE;a,b\n2,50;FR;c\n").out
    assert [line.rpartition(",")[0] for line in lines.splitlines()[1:]] == [
        '1000.5,DE,"a,b"',
        "2.50,FR,c",
    ]


def test_a_remark_among_decimal_commas_keeps_its_own(cli):
    rows = "".join(f"{k},5;DE;{k},25\n" for k in range(5))
    out = cli("predict y.json -", stdin=f"load;site;gap\n{rows}6,5;DE;bad, redo\n").out
    assert "4.5,DE,4.25," in out
    assert '6.5,DE,"bad, redo",' in out


def test_predict_writes_the_columns_that_the_reader_made(cli):
    text = "load\tH\nsite=DE\n1\t(-3.5dB,45°)\n2\t(-6.5dB,60°)\nsite=FR\n3\t(-9.5dB,75°)\n"
    found = table(cli("predict y.json -", stdin=text).out)
    assert found.iloc[2].tolist()[:4] == [3, -9.5, 75, "FR"]
    cli("predict y.json - --out new.xlsx", stdin=text)
    pd.testing.assert_frame_equal(glassnet.read_table("new.xlsx"), found, check_dtype=False)


def test_an_array_is_fitted_inspected_and_predicted(cli):
    np.save("data.npy", trials()[["load", "y"]].to_numpy())
    cli(f"fit data.npy --target x2 {QUICK}")
    assert "NumPy" in cli("inspect data.npy").out
    found = table(cli("predict model.json data.npy").out)
    assert found["x1"].tolist() == trials()["load"].tolist()
    named = table(
        cli("predict model.json -", stdin=found.add_prefix("my ").to_csv(index=False)).out
    )
    assert named["predicted_x2"].tolist() == found["predicted_x2"].tolist()


def test_predict_says_what_it_fills_in(cli):
    result = cli("predict y.json -", stdin="load,site\n#DIV/0!,DE\n2,FR\n")
    assert "1 row of 2 had no usable value for 'load'" in result.err


def test_a_unit_in_new_cells_may_be_the_one_in_the_columns_name(cli):
    glassnet.Model.from_network(glassnet.Network([1, 1]), inputs=["load (kN)"]).save("bare.json")
    bare, unit = (cli("predict bare.json -", stdin=f"load (kN)\n{c}\n") for c in ("2", "2 kN"))
    assert table(unit.out)["predicted_y"][0] == table(bare.out)["predicted_y"][0]
