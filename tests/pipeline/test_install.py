import os
import shutil
import sys
import zipfile

from tests.pipeline.harness import ROOT, RUN, call, published, rankdex


def lend_kernels(site):
    """All the checkout's compiled kernels but the lasso's, since compiling every one takes half a minute."""
    for cached in (ROOT / "src").rglob("*.nb[ic]"):
        source = cached.parents[1] / f"{cached.name.partition('.')[0]}.py"
        if source.exists() and source.parent.name != "l1":
            shutil.copystat(source, installed := site / source.relative_to(ROOT / "src"))  # Numba checks its time
            (installed.parent / "__pycache__").mkdir(exist_ok=True)
            shutil.copy(cached, installed.parent / "__pycache__")


def test_a_wheel_runs_the_main_job_outside_the_checkout(tmp_path, folder, original):
    call([sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path], ROOT)
    (wheel,) = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "site")
    lend_kernels(tmp_path / "site")
    env = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    where = call([sys.executable, "-c", "from rankdex.pipeline.stages import *; print(WORKFLOW_ROOT)"], folder, env=env)
    assert where.stdout.strip() == str(tmp_path / "site/rankdex/_pipeline")

    assert "reused ingest" in rankdex(folder, *RUN, env=env).stdout
    assert "Compiling" in rankdex(folder, *RUN, "--workspace", "fresh", env=env).stdout
    assert published(folder / "fresh") == published(original / "rankdex-work")
