"""Makes a CIFAR-10 archive ten times as large, by flips and shifts: `pool.py ARCHIVE OUT`. A resample of it repeats few rows."""

import io
import sys
import tarfile

import numpy as np

with tarfile.open(sys.argv[1]) as archive:
    files = {m.name: file.read() for m in archive if (file := archive.extractfile(m))}
records = np.frombuffer(b"".join(content for name, content in files.items() if "data_batch" in name), np.uint8).reshape(-1, 3073)[:4000]
images, shifts = records[:, 1:].reshape(-1, 3, 32, 32), [(0, 0), (2, 0), (0, 2), (-2, -1), (1, -2)]
moved = [np.c_[records[:, :1], np.roll(images[..., ::flip], shift, (2, 3)).reshape(-1, 3072)] for flip in (1, -1) for shift in shifts]
test = next(content for name, content in files.items() if "test_batch" in name)
with tarfile.open(sys.argv[2], "w") as pool:
    for name, content in [("data_batch_1.bin", np.concatenate(moved).tobytes()), ("test_batch.bin", test)]:
        member = tarfile.TarInfo(name)
        member.size = len(content)
        pool.addfile(member, io.BytesIO(content))
