import cv2
import h5py
import numpy as np
import pytest
from scipy.io import savemat

from tests.hpatches.sequence_benchmark.samples import exact, save, store
from visgauge import InputError, hpatches


def test_all_the_stored_forms_score_alike(root, tmp_path):
    def shift(image):
        return np.linspace(0, image, 400).reshape(-1, 2) ** 2 / 4

    store(root, shift=shift)
    with h5py.File(tmp_path / "feats.h5", "w") as features, h5py.File(tmp_path / "pairs.h5", "w") as matches:
        for folder in root.iterdir():
            found = dict(exact(folder, shift))
            for image, each in found.items():
                for key, values in (each | {"descriptors": each["descriptors"].T}).items():
                    features[f"{folder.name}/{image}.ppm/{key}"] = values
                partners = (found[1]["scores"][:, None] == each["scores"]).argmax(axis=1)
                np.savez(
                    folder / f"{image}.png.dense",
                    keypoints0=found[1]["keypoints"],
                    keypoints1=each["keypoints"][partners],
                )
                names = [f"{folder.name}-{number}.ppm" for number in (1, image)]
                # hloc may store a pair either way round, and once joined its names by an underscore.
                key, values = ("/".join(names), partners) if image % 2 else ("_".join(names[::-1]), partners.argsort())
                matches[f"{key}/matches0"] = values.astype(np.int16)
    stored = f"dense,{tmp_path / 'feats.h5'}+{tmp_path / 'pairs.h5'}"
    for protocol in ("d2net", "loftr"):
        result = hpatches.evaluate_sequences(root, ["ours", tmp_path / "feats.h5"], matches=stored, protocol=protocol)
        assert [entry.method for entry in result.entries] == ["ours", "feats", "dense", "pairs"]
        assert 0.2 < result.entry("ours").curves["mma"][1] < 0.9
        assert len({entry.per_item["correct"].tobytes() for entry in result.entries}) == 1
    with h5py.File(tmp_path / "pairs.h5", "a") as matches:
        matches["v_two-1.ppm/v_two-3.ppm/matches0"][0] = 200
    with pytest.raises(InputError, match=r"pairs.h5: v_two-1.ppm/v_two-3.ppm: matches0 does not index"):
        hpatches.evaluate_sequences(root, matches=stored)
    with h5py.File(tmp_path / "feats.h5", "a") as features:
        del features["v_two/4.ppm"]
    with pytest.raises(InputError, match=r"feats.h5: has no group v_two/4.ppm"):
        hpatches.evaluate_sequences(root, tmp_path / "feats.h5")


class Trap:
    def __reduce__(self):
        return pytest.fail, ("a pickle was loaded",)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            lambda each: each | {"descriptors": each["descriptors"][1:]},
            r"has 200 keypoints, but descriptors of shape \(199, 16\)",
        ),
        (lambda each: each | {"descriptors": each["descriptors"].T}, "transposed"),
        (lambda each: each | {"descriptors": each["descriptors"][:, :8]}, "has descriptors of 8 columns"),
        (lambda each: each | {"descriptors": each["descriptors"] * np.nan}, "descriptors: row 1, column 1 is NaN"),
        (lambda each: each | {"keypoints": each["keypoints"] * np.inf}, "keypoints: row 1 holds NaN or infinity"),
        (lambda each: each | {"keypoints": each["keypoints"].T}, "a row for each point"),
        (lambda each: each | {"scores": each["scores"][:5]}, "scores: number 5"),
        (lambda each: each | {"keypoints": np.array([Trap()])}, "pickled"),
        (lambda each: {"points": each["keypoints"]}, "but has the names points"),
    ],
)
def test_a_faulty_feature_file_is_named(root, change, message):
    store(root)
    save(root / "v_two/4.ppm.ours", **change(dict(exact(root / "v_two"))[4]))
    with pytest.raises(InputError, match=rf"v_two.4\.ppm\.ours: .*{message}"):
        hpatches.evaluate_sequences(root, "ours")


def test_missing_cut_and_ambiguous_files(root):
    store(root, "sift")
    with pytest.raises(InputError, match="Say built-in/sift or stored/sift"):
        hpatches.evaluate_sequences(root, "sift")
    path = root / "v_two/4.ppm.sift"
    path.write_bytes(path.read_bytes()[:-99])
    with pytest.raises(InputError, match=r"4.ppm.sift: is cut short"):
        hpatches.evaluate_sequences(root, "stored/sift")
    path.unlink()
    with pytest.raises(InputError, match=r"4.ppm.sift: no such file \(1 of the 12"):
        hpatches.evaluate_sequences(root, "stored/sift")


def spread(image):
    return np.linspace(0, image, 400).reshape(-1, 2) ** 2 / 4


def oxford(features):
    rows = np.column_stack([features["keypoints"], np.tile([0.01, 0, 0.01], (200, 1)), features["descriptors"]])
    return "16\n200\n" + "".join(" ".join(map(repr, row)) + " \n" for row in rows.tolist())


def test_matlab_keynet_and_oxford_files_each_in_its_own_folder(command, root, tmp_path):
    store(root, shift=spread)
    for folder in root.iterdir():
        for image, each in exact(folder, spread):
            paths = {kind: tmp_path / kind / folder.name / f"{image}.ppm" for kind in ("mat", "new", "net", "text")}
            for path in paths.values():
                path.parent.mkdir(parents=True, exist_ok=True)
            savemat(f"{paths['mat']}.hesaff", each, appendmat=False)
            with h5py.File(f"{paths['new']}.hesaff.mat", "w", userblock_size=512) as file:
                file.update({key: np.atleast_2d(values.T) for key, values in each.items()})
            with open(f"{paths['new']}.hesaff.mat", "r+b") as file:
                file.write(b"MATLAB 7.3 MAT-file")
            np.save(f"{paths['net']}.kpt", np.column_stack([each["keypoints"], np.ones(200), each["scores"]]))
            np.save(f"{paths['net']}.dsc", each["descriptors"])
            paths["text"].with_suffix(".ppm.hesaff.sift").write_text(oxford(each), newline="\r\n")
    methods = ["ours", "old=hesaff", "new=hesaff", "keynet", str(tmp_path / "net")]
    folders = {"old": tmp_path / "mat", "new": tmp_path / "new", "keynet": tmp_path / "net"}
    for more, budget in (([tmp_path / "text"], None), ([], 90)):
        result = hpatches.evaluate_sequences(root, methods + more, stored_in=folders, max_keypoints=budget)
        assert result.methods() == ["ours", "old", "new", "keynet", "net", "text"][: 5 + len(more)]
        assert len({entry.per_item["correct"].tobytes() for entry in result.entries}) == 1
    run = ["hpatches", "sequences", root, "--features", "ours,hesaff"]
    assert command(*run, "--stored-in", f"hesaff={tmp_path / 'mat'}").status == 0
    assert "Did you mean 'ours'" in command(*run[:-1], "ours", "--stored-in", f"our={tmp_path}").err
    (tmp_path / "net/v_two/3.ppm.dsc.npy").unlink()
    with pytest.raises(InputError, match=r"3.ppm.dsc.npy: No such file"):
        hpatches.evaluate_sequences(root, tmp_path / "net")
    cut = tmp_path / "mat/v_two/3.ppm.hesaff"
    cut.write_bytes(cut.read_bytes()[:900])
    with pytest.raises(InputError, match=r"3.ppm.hesaff: is a MATLAB file that is cut short"):
        hpatches.evaluate_sequences(root, tmp_path / "mat")


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: text[: text.rindex("\n", 0, -1)], "announces 200 regions .* but has 199 lines"),
        (lambda text: text[:-99], "cannot be read as text"),
        (lambda text: text.replace("16", "15", 1), "descriptors of length 15, but has 200 lines of 21"),
        (lambda text: text.replace(".", ","), "with decimal points"),
        (lambda text: "1.0\n1\n5 5 0.1 0 0.1\n", "regions, but no descriptors"),
    ],
)
def test_faulty_oxford_text_is_named(root, spoil, message):
    store(root)
    (root / "v_two/4.ppm.ours").write_text(spoil(oxford(dict(exact(root / "v_two"))[4])))
    with pytest.raises(InputError, match=rf"4.ppm.ours: .*{message}"):
        hpatches.evaluate_sequences(root, "ours")


def test_glue_factorys_predictions_and_hlocs_dense_matches(root, tmp_path):
    store(root, shift=spread)
    (tmp_path / "lightglue").mkdir()
    paths = [tmp_path / name for name in ("lightglue/predictions.h5", "feats.h5", "dense.h5")]
    with h5py.File(paths[0], "w") as glue, h5py.File(paths[1], "w") as features, h5py.File(paths[2], "w") as dense:
        for folder in root.iterdir():
            found = dict(exact(folder, spread))
            for image, each in found.items():
                features[f"{folder.name}/{image}.ppm/keypoints"] = each["keypoints"]
                partners = (found[1]["scores"][:, None] == each["scores"]).argmax(axis=1)
                count = 0 if image == 6 else 150
                partners[count:] = -1
                points = {"keypoints0": found[1]["keypoints"], "keypoints1": each["keypoints"]}
                indexed = {"matches0": partners, "matching_scores0": np.ones(200)}
                glue.create_group(f"{folder.name}/{image}.ppm").update(points | indexed)
                kept = {"keypoints0": found[1]["keypoints"][:count], "keypoints1": each["keypoints"][partners[:count]]}
                save(folder / f"{image}.ppm.plain", **kept)
                dense.create_group(f"{folder.name}-1.ppm/{folder.name}-{image}.ppm").update(
                    kept | {key: values[:count] for key, values in indexed.items()} | {"scores": np.ones(count)}
                )
    methods = ["plain", paths[0], paths[2], f"indexed={paths[1]}+{paths[2]}"]
    result = hpatches.evaluate_sequences(root, matches=methods, protocol="glue-factory")
    assert result.methods() == ["plain", "lightglue", "dense", "indexed"]
    assert result.entry("plain").per_item["matches"].tolist() == [150, 150, 150, 150, 0] * 2
    assert len({entry.per_item["corner_error"].tobytes() for entry in result.entries}) == 1
    scaled = "scaled from full size"
    assert [entry.details.get("points") for entry in result.entries] == [scaled, None, scaled, scaled]
    assert "points" not in hpatches.evaluate_sequences(root, matches="plain").entry().details


def write_square(root, path, in_columns, change):
    with h5py.File(path, "w") as file:
        for image, each in exact(root / "v_two", count=16):
            each = change(image, each)
            each["descriptors"] = each["descriptors"].T if in_columns else each["descriptors"]
            file.create_group(f"v_two/{image}.ppm").update(each)
    return path


@pytest.mark.parametrize("in_columns", [False, True])
def test_square_descriptors_are_read_right_or_refused(root, tmp_path, in_columns):
    def normalised(image, each):
        rows = each["descriptors"] / np.linalg.norm(each["descriptors"], axis=1, keepdims=True)
        return each | {"descriptors": rows.astype(np.float16)}

    def last_is_longer(image, each):
        return {key: np.concatenate([values, values[:1] + 50]) for key, values in each.items()} if image == 6 else each

    for change in (normalised, last_is_longer):
        path = write_square(root, tmp_path / "square.h5", in_columns, change)
        assert hpatches.evaluate_sequences(root / "v_two", path).scores()["mma@1"] == 1
    with pytest.raises(InputError, match="either rows or columns may be keypoints"):
        hpatches.evaluate_sequences(root / "v_two", write_square(root, path, in_columns, lambda image, each: each))
    store(root, count=16, change=lambda each: each | {"descriptors": normalised(0, each)["descriptors"].T})
    with pytest.raises(InputError, match="columns, not rows, are normalised"):
        hpatches.evaluate_sequences(root, "ours")


@pytest.mark.parametrize("form", ["matching_scores0", "matches0", "matches", "rows"])
def test_a_matchers_dictionary_may_hold_indices_and_other_names_for_scores(tmp_path, form):
    hpatches.ImageSequence([np.zeros((480, 640), np.uint8)] * 2, [np.eye(3)]).save(tmp_path)
    points, is_good = np.random.default_rng(0).uniform(0, 400, (2048, 2)), np.arange(2048) % 2
    others, partners = points + 50 * (1 - is_good[:, None]), np.arange(2048)[::-1]
    given = {
        "matching_scores0": {"keypoints1": others, "matching_scores0": is_good},
        "matches0": {"keypoints1": others[::-1], "matches0": partners[None], "matching_scores0": is_good[None]},
        "matches": {"keypoints1": others[::-1], "matches": np.c_[np.arange(2048), partners], "scores": is_good},
        "rows": {"keypoints1": others, "matches": np.c_[partners, partners][:-1], "matching_scores0": is_good},
    }[form] | {"keypoints0": points}
    entry = hpatches.evaluate_sequences(tmp_path, matches=lambda *_: given, protocol="loftr").entry()
    assert (entry.per_item["matches"][0], entry.curves["mma"][0]) == (1024, 1)


@pytest.mark.parametrize("word", [np.uint8, np.int8, np.uint64])
def test_binary_and_real_features_in_one_call(root, word):
    directions = np.random.default_rng(0).normal(size=(16, 256))
    store(root, "real")
    store(
        root,
        "bits",
        change=lambda each: each | {"descriptors": np.packbits(each["descriptors"] @ directions > 0, 1).view(word)},
    )
    for distance in (None, "hamming", "bits=hamming", {"bits": "hamming"}):
        result = hpatches.evaluate_sequences(root, "bits,real", distance=distance)
        assert [entry.details["distance"] for entry in result.entries] == ["hamming", "l2"]
        assert {each["value"] for each in result.records()} == {1}
    with pytest.raises(InputError, match="the Hamming distance needs bits"):
        hpatches.evaluate_sequences(root, "bits,real", distance="hamming,real=hamming")


def test_bytes_that_are_numbers_keep_l2_beside_packed_bits(data, tmp_path):
    folder = data / "hpatches/sequences/v_dogman"
    for number, image in enumerate(hpatches.read_sequence(folder).images, 1):
        for name, detector in (("numbers", cv2.SIFT.create(300)), ("bits", cv2.ORB.create(300))):
            keypoints, rows = detector.detectAndCompute(image[:300, :400], None)
            save(
                tmp_path / f"v_dogman/{number}.ppm.{name}", keypoints=cv2.KeyPoint.convert(keypoints), descriptors=rows
            )

    def scored(features, distance):
        result = hpatches.evaluate_sequences(folder, features, stored_in=tmp_path, distance=distance)
        return [(entry.details["distance"], entry.curves["mma"].tolist()) for entry in result.entries]

    expected = scored("numbers", "l2") + scored("bits", "hamming")
    assert scored("numbers,bits", None) == scored("numbers,bits", "hamming") == expected
    assert scored("numbers,orb", "hamming")[0] == expected[0]


def test_bytes_that_are_not_clearly_bits_still_need_a_distance(root):
    noise = np.random.default_rng(0)
    store(root, "real")
    store(root, "bytes", change=lambda each: each | {"descriptors": noise.integers(0, 256, (200, 32))})
    with pytest.raises(InputError, match="--distance hamming"):
        hpatches.evaluate_sequences(root, "real,bytes")


def test_a_files_name_may_lack_the_images_ending(root, tmp_path):
    for folder in root.iterdir():
        for image, features in exact(folder):
            save(tmp_path / "ours" / folder.name / f"{image}.npz", **features)
            np.save(folder / f"{image}.kpt.npy", features["keypoints"])
            np.save(folder / f"{image}.dsc.npy", features["descriptors"])
    result = hpatches.evaluate_sequences(root, [tmp_path / "ours", "keynet"])
    assert {each["value"] for each in result.records()} == {1}
    with pytest.raises(InputError, match=r"The files there have the NAME keynet\."):
        hpatches.evaluate_sequences(root, "key")


def test_a_file_of_matches_given_as_features_says_so(root, tmp_path):
    with h5py.File(tmp_path / "predictions.h5", "w") as file:
        file["i_one/2.ppm/keypoints0"] = np.zeros((3, 2))
    with pytest.raises(InputError, match=r"It has i_one/2.ppm. .* use --matches"):
        hpatches.evaluate_sequences(root, tmp_path / "predictions.h5")
