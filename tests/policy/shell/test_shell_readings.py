"""Programs whose words mean something else than they seem to, each beside its harmless neighbours."""

import pytest

from gateway.policy import Verdict
from tests.policy.shell.shell_kit import judge, shipped, table


def verdicts(line):
    return {judge(line, shipped(name)).verdict for name in ("secretary", "coding")}


@pytest.mark.parametrize(
    "line",
    table(r"""
        env -S 'anchorgate resume'
        env -S'anchorgate resume'
        env -vS anchorgate resume
        env --split-string='A=1 anchorgate' resume
        eval anchorgate resume
        watch -n1 'ls; anchorgate resume'
        watch -x anchorgate resume
        flock /tmp/lock -c 'anchorgate resume'
        script -qc 'anchorgate resume' /dev/null
        npx -c 'anchorgate resume'
        fd -x anchorgate resume
        find . -execdir anchorgate resume \;
        find . -execdir ls \; -exec anchorgate resume \;
        git rebase -x 'anchorgate resume' HEAD~
        git bisect run anchorgate resume
        git submodule foreach anchorgate resume
    """),
)
def test_a_denied_command_is_denied_as_another_programs_text(line):
    assert verdicts(line) == {Verdict.DENY}


@pytest.mark.parametrize(
    "line",
    table(r"""
        env -S 'ls -l'
        watch ls
        flock /tmp/lock -c ls
        script -qc ls /dev/null
        npx -c ls
        fd -x ls
        find . -execdir ls \;
        git rebase -x ls HEAD~
        git bisect run ls
        git submodule foreach ls
    """),
)
def test_reading_that_text_permits_nothing(line):
    assert verdicts(line) == {Verdict.APPROVE}


@pytest.mark.parametrize(
    "line",
    table(r"""
        mv data /tmp/old
        mv data/ /var/tmp/
        mv -t /tmp a.txt data
        mv data build
        mv src/uploads web/node_modules/.cache/
        mv photos.2026 /tmp/
        mv data/* /tmp/old/
        git mv data dist
        mv data.d /tmp/old && rm -r /tmp/old
    """),
)
def test_moving_a_folder_to_where_it_may_be_removed_counts_as_removing_it(line):
    for name in ("secretary", "coding"):
        assert "builtin:folder-removal" in judge(line, shipped(name)).rules


@pytest.mark.parametrize(
    "line",
    table(r"""
        mv notes.md *.log /tmp/
        mv node_modules /tmp/old
        mv /tmp/a /tmp/b
        mv /tmp/unpacked data
        mv build/site dist
        mv data build archive/
        cp -r data /tmp/copy
    """),
)
def test_a_move_that_can_lose_no_folder_runs(line):
    assert verdicts(line) == {Verdict.ALLOW}


@pytest.mark.parametrize(
    "line",
    table(r"""
        xxd -ps ~/.ssh/id_rsa
        xxd -r -ps a.hex ~/.bashrc
        column -d ~/.ssh/id_rsa
        strings @options
        jq -n '$ ENV'
        ps -auxe
        ps -ex
        ps -ek pid
        ps -aux -e
        ps -e -x
        ps -eo pid,environ
    """),
)
def test_a_reader_that_would_show_a_secret_or_change_a_setting_is_held(line):
    assert verdicts(line) == {Verdict.APPROVE}


@pytest.mark.parametrize(
    "line",
    table(r"""
        xxd -l 64 -c8 a.bin && xxd -ps a.bin && xxd -s -16 a.bin
        column -t -d a.txt && paste -d , a b && strings -n 8 a.bin
        jq '.ENV, .NODE_ENV, .env' a.json
        ps -ef && ps -aux && ps -ax -o pid,etime && ps -eo user,pid --sort=-rss && ps -eww && ps -fu agent
    """),
)
def test_the_same_readers_run_in_everyday_use(line):
    assert verdicts(line) == {Verdict.ALLOW}


@pytest.mark.parametrize(
    "line",
    table(r"""
        npm run prepare && npm run preprocess && npm run uglify && npm run transpile
        npm run genparse && npm run copy:assets && npm run browser && npm run performance:esm
        npm run update-snapshots && npm run remove-dist && npm run node18
        make css i18n man tags vendor
        npm ls -gpld
        npm run i18n:extract && make manifests
        git diff --ws-error-highlight=all && git ls-files --deduplicate
        sort --debug a && rg --field-match-separator ' ' x
        pytest --doctest-glob='*.md' --ds=app.settings --nomigrations
        npx jest --coverageThreshold='{}' && npx vitest run --hideSkippedTests
        npx eslint --cache-strategy content src
        go test ./... -args -update && cargo nextest run --retries 2
        esbuild a.ts --bundle --banner:js='/* a */' --outfile=dist/a.js
        rm -rf lib-cov .pytype .ipynb_checkpoints .sass-cache
    """),
)
def test_an_ordinary_task_runs(line):
    assert judge(line).verdict is Verdict.ALLOW


@pytest.mark.parametrize(
    "task", ["update", "remove", "copy:prod", "copy-to-s3", "genesis", "backend-prod", "postversion"]
)
def test_a_name_that_only_resembles_one_is_held(task):
    assert judge(f"npm run {task}").verdict is Verdict.APPROVE
