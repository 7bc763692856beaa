import re

from support import run_example


def numbers(pattern, printed):
    return [float(number) for number in re.findall(pattern, printed)]


def test_pictures_are_restored(tmp_path):
    printed = run_example("restore_patterns.py", "--plot", "blots.png", cwd=tmp_path)
    flipped, hidden = numbers(r": (\d+)% of", printed)
    assert min(flipped, hidden) >= 85
    assert (tmp_path / "blots.png").exists()


def test_the_car_learns_to_leave_the_valley(tmp_path):
    printed = run_example("mountain_car.py", "--plot", "car.png", cwd=tmp_path)
    first, last = numbers(r"episodes: (\d+)", printed)
    assert last < 150 < 400 < first
    assert (tmp_path / "car.png").exists()


def test_an_edit_reaches_its_answer_and_spares_the_others(tmp_path):
    table = numbers(r"\| (\d\.\d+)", run_example("edit_hidden_layer.py", cwd=tmp_path))
    errors, (sign, *distinct) = table[::2], table[1::2]
    assert max(errors) < 0.05
    assert max(distinct) < 0.1 < sign
