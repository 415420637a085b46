"""`train` and `classify`, as a user calls them."""

import pytest

from rssi_guard.cli import main
from rssi_sim import DEMO_MODEL

SURVEY = 'time_s,point,region,near,far\n' + ''.join(
    f',in{n},interior,{-50 - n},-80\n,out{n},Yard,{-80 - n},-55\n' for n in range(5)
)


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / 'survey.csv').write_text(SURVEY)
    return lambda *arguments: (main(list(map(str, arguments))), *capsys.readouterr())


@pytest.mark.slow
def test_each_point_is_classified_by_its_last_twenty_rounds(run, tmp_path):
    for _ in range(2):  # a model may be replaced
        assert run('train', 'survey.csv', '--out', 'model', '--method', 'paper')[0] == 0
    rows = [f'{n},moved,-80,-50\n' for n in range(100)]
    rows += [f'{100 + n},moved,-55,-82\n{n},=stayed,-81,-51\n' for n in range(20)]
    (tmp_path / 'new.csv').write_text(''.join(['time_s,point,far,near\n', *rows, '0,deaf,,-200\n']))
    lines = ['point,region', 'moved,yard', "'=stayed,interior", 'deaf,unknown']
    assert run('classify', 'model', 'new.csv') == (0, '\n'.join(lines) + '\n', '')


def test_a_reading_unlike_the_survey_is_unknown(run, tmp_path):
    anchors = ','.join(f'ap{n}' for n in range(1, 10))
    rows = f'time_s,point,{anchors}\n0,usual{",-57" * 6}{",-85" * 3}\n0,relayed{",-40" * 9}\n'
    (tmp_path / 'new.csv').write_text(rows)
    assert run('classify', DEMO_MODEL, 'new.csv')[1].split()[1:] == [
        'usual,interior',
        'relayed,unknown',
    ]


@pytest.mark.parametrize(('out', 'words'), [('survey.csv', 'is not a model'), ('.', 'is a folder')])
def test_train_replaces_nothing_but_a_model(run, tmp_path, out, words):
    code, _, error = run('train', 'survey.csv', '--out', out)
    assert (code, words in error) == (2, True)
    assert (tmp_path / 'survey.csv').read_text() == SURVEY


def test_a_bad_survey_or_model_is_named(run, tmp_path):
    (tmp_path / 'survey.csv').write_text(SURVEY.replace('interior', 'box'))
    code, _, error = run('train', 'survey.csv', '--out', 'model')
    assert (code, 'survey.csv: ' in error, "'interior'" in error) == (2, True, True)
    assert not (tmp_path / 'model').exists()
    assert 'survey.csv: not a model' in run('classify', 'survey.csv', 'survey.csv')[2]
