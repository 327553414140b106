"""Layouts as researchers keep them. No pixel is read, so the files are empty."""
# A layout is easiest to read on one line.
# ruff: noqa: E501

import re
import shlex
from glob import glob
from pathlib import Path

import pytest

from visgauge import InputError
from visgauge.saliency.data.finding import find, find_again, find_photo_sets

N = "[1|2|3]"


def spelt_out(text):
    """Every choice among each [a|b]."""
    if (choice := re.search(r"\[([^]]*)\]", text)) is None:
        return [text]
    return [path for each in choice[1].split("|") for path in spelt_out(text.replace(choice[0], each, 1))]


@pytest.fixture
def make(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(texts):
        for path in (Path(path) for text in shlex.split(texts) for path in spelt_out(text)):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch()

    return write


def search(arguments, **options):
    """Arguments as a shell passes them: the masks, and then the maps."""
    masks, *maps = shlex.split(arguments)
    maps = [path for each in maps for path in (sorted(glob(each)) if "{" not in each else []) or [each]]
    return find(masks, maps, **options)


def summary(found):
    return "; ".join(
        f"{each.name} {len(each.images)}: {' '.join(method.name for method in each.methods)}" for each in found.datasets
    )


def files_of(found):
    return {
        (mask, str(method.folder / method.maps[image]))
        for dataset in found.datasets
        for method in dataset.methods
        for image, mask in zip(dataset.images, dataset.mask_paths(), strict=True)
    }


FLAT = [
    (f"ECSSD/gt/{N}.png work/ours/{N}.png", "ECSSD/gt work", "ECSSD 3: ours"),
    (f"ECSSD/gt/{N}.png work/PoolNet/{N}.png", "ECSSD/gt work", "ECSSD 3: PoolNet"),
    (f"D/gt/seg_{N}.png M/{N}.png", "D/gt M", "D 3: M"),
    (f"ECSSD/gt/{N}.png maps/[U2Net_DUTS|DSS]/{N}.png", "ECSSD/gt maps/*", "ECSSD 3: DSS U2Net_DUTS"),
    (f"ECSSD/gt/{N}.png DUTS-TR/ours/{N}.png", "ECSSD/gt DUTS-TR/ours", "ECSSD 3: ours"),
    (f"D/AvgMapD.jpg D/Imgs/{N}.[jpg|png] D/Saliency/{N}_[FT|RC].png D/SalCut/{N}_FT_SC.png", "D D", "D 3: FT RC"),
    (f"Data/AvgMap[a|b].jpg Data/[a|b]/Imgs/{N}.[jpg|png] Data/[a|b]/Saliency/{N}_[FT|RC].png", "Data Data", "a 3: FT RC; b 3: FT RC"),
    (f"gt/figure.png gt/[a|b]/{N}.png maps/plot.png maps/M/1.png maps/M/[a|b]/{N}.png", "gt maps", "a 3: M; b 3: M"),
    (f"set/{N}.jpg set/masks/{N}.png M/{N}.png", "set M", "set 3: M"),
    (f"set/gt/{N}.png set/gt/old/{N}.png M/{N}.png M/vis/{N}.png", "set/gt M", "set 3: M"),
    (f"gt/SOC/SOC-AC/gt/{N}.png ICON/SOC/SOC-AC/{N}.png", "gt/SOC/SOC-AC ICON", "SOC-AC 3: ICON"),
    (f"gt/SOC-AC/{N}.png ICON/SOC/SOC-AC/{N}.png", "gt ICON/SOC/SOC-AC", "SOC-AC 3: ICON"),
    (f"gt/[ECSSD|SOC/SOC-AC|SOC/SOC-BO]/{N}.png ICON/[ECSSD|SOC/SOC-AC|SOC/SOC-BO]/{N}.png", "gt ICON", "ECSSD 3: ICON; SOC-AC 3: ICON; SOC-BO 3: ICON"),
    (f"COD10K-v3/[Test|Train]/[GT_Object|GT_Edge|Image]/{N}.png M/COD10K/{N}.png", "COD10K-v3 M", "COD10K 3: M"),
    (f"COD10K/Test/GT_Object/{N}.png M/COD10K/Test/{N}.png", "COD10K/Test/GT_Object M/COD10K/Test", "COD10K 3: M"),
    (f"COD10K/Test/GT_Object/{N}.png M/Test/{N}.png", "COD10K M", "COD10K 3: M"),
    ("COD10K/Test/GT_Object/[a|b].png COD10K/Train/GT_Object/[c|d].png M/[a|b].png", "COD10K M", "COD10K 2: M"),
    (f"d/X/[train|test]/masks/{N}.png M/X/[train|test]/{N}.png", "d M", "X 3: M; X-train 3: M"),
    (f"gt/{N}.png DSS/DAVIS/{N}.png", "gt DSS/DAVIS", "{here} 3: DSS"),
    (f"DAVIS/swan/GT/{N}.png DSS/DAVIS/swan/{N}.png", "DAVIS/swan DSS", "swan 3: DSS"),
    (f"d/COD10K/Test/GT_Object/{N}.png d/NC4K/GT/{N}.png M/[COD10K|NC4K]/{N}.png", "d M", "COD10K 3: M; NC4K 3: M"),
    (f"d/MSRA10K_Imgs_GT/Imgs/{N}.[jpg|png] d/2obj/{N}/human_seg/a.png M/[MSRA10K|SED2]/{N}.png", "d M", "SED2 3: M; MSRA10K 3: M"),
    (f"d/THUR15000/[Dog|Cup]/Src/{N}.[jpg|png] d/a/{N}.png m/THUR15K/[Dog|Cup]/[P|Q]/{N}.png m/a/[P|Q]/{N}.png", "d m", "THUR15K 6: P Q; a 3: P Q"),
    (f"d/THUR15000/[Dog|Cup]/Src/{N}.[jpg|png] d/THUR15000/[Dog|Cup]/RC/{N}.png d/a/[gt|RC]/{N}.png", "d d", "THUR15K 6: RC; a 3: RC"),
    (f"THUR15000/[Dog|Cup]/Src/{N}.[jpg|png] THUR15000/[Dog|Cup]/RC/{N}_RC.png", "THUR15000 THUR15000/*/RC", "THUR15K 6: RC"),
    (f"set/{N}[.jpg|_gt.png] M/{N}.png", "set M", "set 3: M"),
    (f"set/{N}[.png|_mask.png|_depth.png] M/{N}.png", "set M", "set 3: M"),
    (f"set/{N}[_sat.jpg|_mask.png] M/{N}_pred.png", "set M", "set 3: M"),
    (f"set/[img|mask]_{N}.png M/img_{N}.png", "set M", "set 3: M"),
    (f"set/{N}[.jpg|.bmp] M/{N}.png", "set M", "set 3: M"),
    (f"set/GT/mask_{N}.jpg M/{N}.png", "set M", "set 3: M"),
    (f"set/GT/gt{N}.png P/pred_{N}.png Q/Q-{N}.png", "set P Q", "set 3: P Q"),
    (f"NJU2K/[RGB|GT|depth]/{N}_left.png P/{N}.png Q/{N}_left.png", "NJU2K P Q", "NJU2K 3: P Q"),
    (f"DUT-RGBD/[train_data/train_masks|test_data/test_masks|test_data/test_depth]/{N}.png M/DUT-RGBD/{N}.png", "DUT-RGBD M", "DUT-RGBD 3: M"),
    (f"TestDataset/[CVC-300|Kvasir]/[images|masks]/{N}.png results/PraNet/[CVC-300|Kvasir]/{N}.png", "TestDataset results", "CVC-300 3: PraNet; Kvasir 3: PraNet"),
    (f"'CVC-ClinicDB/PNG/[Ground Truth|Original]/{N}.png' M/clinicdb/{N}.png", "CVC-ClinicDB M", "CVC-ClinicDB 3: M"),
    (f"ETIS-LaribPolypDB/masks/{N}.png M/[ETIS|CVC-ColonDB]/{N}.png", "ETIS-LaribPolypDB M", "ETIS-LaribPolypDB 3: M"),
    (f"d/DIS5K/DIS-[TE1|VD]/[im|gt]/{N}.png M/DIS5K/DIS-[TE1|VD]/{N}.png", "d M", "DIS-TE1 3: M; DIS-VD 3: M"),
    (f"salObj/datasets/[masks|imgs]/[pascal|ft]/{N}.png M/PASCAL-S/{N}.png", "salObj M", "pascal 3: M"),
    (f"d/[ECSSD|SOD]-[GT|Image]/{N}.png M/[ecssd|SOD]/{N}.png", "d M", "ECSSD 3: M; SOD 3: M"),
    (f"d/DUTS/DUTS-[TE|TR]/gt/{N}.png M/DUTS/{N}.png", "d M", "DUTS-TE 3: M"),
    (f"d/a/a/GT/{N}.png d/b/GT/{N}.png M/[a|b]/{N}.png", "d M", "a 3: M; b 3: M"),
    (f"gt/[a|b_c]/{N}.png out/[My_Net|Q]_[a|b_c]/{N}.png", "gt out/*", "a 3: My_Net Q; b_c 3: My_Net Q"),
    (f"gt/[a|b]/{N}.png out/[P|Q]/[a|b]/pred/{N}.png", "gt out/*", "a 3: P Q; b 3: P Q"),
    (f"gt/a/{N}.png out/[RGB|Depth|T]/a/{N}.png", "gt out", "a 3: Depth RGB T"),
    (f"gt/a/{N}.png out/[a|b]/[P|Q]/{N}.png", "gt out", "a 3: P Q"),
    (f"gt/ECSSD/{N}.png out/[ECSSD|SOD]/P/{N}.png", "gt out/*", "ECSSD 3: P"),
    (f"gt/a/{N}.png gt/CoCA/[x|y]/{N}.png M/a/{N}.png", "gt M", "a 3: M"),
    (f"set/masks/{N}.png my_results/FT/{N}.png", "set my_results", "set 3: FT"),
    (f"set/masks/{N}.png Ours/epoch_9/{N}.png", "set Ours", "set 3: epoch_9"),
    (f"set/masks/{N}.png exp/[baseline|pred|Ours]/{N}.png", "set exp", "set 3: Ours baseline pred"),
    (f"SOD/masks/{N}.png SOD_maps/{N}.png", "SOD SOD_maps", "SOD 3: SOD_maps"),
    (f"Data/x/Imgs/{N}.[jpg|png] Data/x/Saliency/{N}_RC.png", "Data Data", "x 3: Saliency"),
    (f"gt/[a|b|c|d|e].png gt/ECSSD/{N}.png M/{N}.png", "gt M", "ECSSD 3: M"),
    (f"gt/{N}.png ICON/SOC/SOC-AC/{N}.png", "gt ICON", "{here} 3: ICON"),
    (f"gt/{N}.png m/[DSS|SOC]/{N}.png", "gt m", "{here} 3: DSS SOC"),
    (f"gt/[a|b]/{N}.png m/P/[a|b]/{N}.png m/figures/curve.png", "gt m", "a 3: P; b 3: P"),
    (f"ISIC/Test_GroundTruth/ISIC_{N}_segmentation.png ISIC/Test_Input/ISIC_{N}.jpg P/ISIC_{N}.png", "ISIC P", "ISIC 3: P"),
    (f"SOD/masks/{N}.png [SOD_maps|DSS]/{N}.png", "SOD SOD_maps DSS", "SOD 3: SOD_maps DSS"),
    (f"ETIS/masks/{N}.png ETIS/Q/[ETIS|other]/{N}.png", "ETIS/masks ETIS/Q", "ETIS 3: Q"),
    (f"SOD/gt/[SOD|b]/{N}.png SOD/Q/[SOD|b|other]/{N}.png", "SOD/gt SOD/Q", "SOD 3: Q; b 3: Q"),
    (f"set/masks/{N}.png", "set set/masks", "set 3: masks"),
    (f"g{{t}}*/a/{N}.png M=1/a/{N}.png", "g{t}* M=1", "a 3: M=1"),
]  # fmt: skip
GROUPED = [
    (f"gt/[a|b]/[x|y]/{N}.png M/[a|b]/[x|y]/{N}.png", "gt M", "a 6: M; b 6: M"),
    (f"D/[x|y]/[ground-truth|Imgs]/{N}.png M/D/[x|y]/{N}.png", "D=D M", "D 6: M"),
    (f"DAVIS/[x|train]/ground-truth/{N}.png DSS/DAVIS/[x|train]/{N}.png", "DAVIS DSS/DAVIS", "DAVIS 6: DSS"),
    (f"D/[GT|Frame]/[x|y]/{N}.png M/[x|y]/{N}.png", "D M", "D 6: M"),
    (f"D/GT/[x|y|mask]/{N}.png M/[x|y|mask|extra]/{N}.png", "D M/*", "D 9: M"),
    (f"all/D/x/GT/{N}.png all/D/y/gt_object_level/{N}.png M/D/[x|y]/{N}.png", "all M", "D 6: M"),
    (f"DAVIS/[Annotations|JPEGImages]/480p/[x|y]/{N}.png M/DAVIS16/[x|y]/{N}.png", "DAVIS M", "DAVIS 6: M"),
    (f"S/Test[Easy|Hard]Dataset/[Seen|Unseen]/GT/[x|y]/{N}.png M/Test[Easy|Hard]Dataset/Seen/[x|y]/{N}.png", "S M", "TestEasyDataset/Seen 6: M; TestHardDataset/Seen 6: M"),
    (f"d/MoCA-Mask/[x|y]/[GT|Imgs]/{N}.png M/MoCA/[x|y]/Pred/{N}.png", "d M", "MoCA 6: M"),
    (f"CoCA/[binary|image]/[x|y]/{N}.png M/CoCA/[x|y]_{N}.png", "CoCA M", "CoCA 6: M"),
    ("CoCA/binary/x/[a|b].png CoCA/binary/y/c.png M/[a|b|c].png", "CoCA M", "CoCA 3: M"),
]  # fmt: skip


@pytest.mark.parametrize(("files", "arguments", "expected"), FLAT)
def test_layouts_that_need_no_option(make, files, arguments, expected):
    make(files)
    assert summary(search(arguments)) == expected.replace("{here}", Path.cwd().name)


@pytest.mark.parametrize(("files", "arguments", "expected"), GROUPED)
def test_groups_need_an_average(make, files, arguments, expected):
    make(files)
    found = search(arguments, average="groups")
    assert summary(found) == expected
    for dataset in found.datasets:
        for image, mask in zip(dataset.images, dataset.mask_paths(), strict=True):
            assert f"/{dataset.groups[image]}/" in mask
            assert re.search(f"(^|/){dataset.groups[image]}[/_]|^.[.]", dataset.methods[0].maps[image])
    with pytest.raises(InputError, match="--average videos"):
        search(arguments)


@pytest.mark.parametrize(
    ("files", "arguments", "message"),
    [
        (f"set/{N}.jpg set/2.png M/{N}.png", "set M", "2.jpg and 2.png clash"),
        (f"gt/{N}.jpg gt/[1|2].png M/{N}.png", "gt M", "1.jpg and 1.png, 2.jpg and 2.png clash"),
        (f"ETIS/masks/{N}.png Q/ColonDB/{N}.png", "ETIS/masks Q", "--alias ColonDB=ETIS"),
        (f"ETIS/masks/{N}.png Q/ColonDB/{N}.png", "ETIS/masks Q/ColonDB", "--alias ColonDB=ETIS"),
        (f"ETIS/masks/{N}.png Q/ColonDB/{N}.png", "ETIS/masks Ours=Q", "--alias ColonDB=ETIS"),
        (f"ETIS/masks/{N}.png m/ColonDB/Q/{N}.png", "ETIS/masks m/ColonDB/Q", "--alias ColonDB=ETIS"),
        (f"ETIS/masks/{N}.png ETIS/Q/ColonDB/{N}.png", "ETIS/masks ETIS/Q", "--alias ColonDB=ETIS"),
        (f"ETIS/masks/{N}.png Q_ColonDB/{N}.png", "ETIS/masks Q_ColonDB", "which dataset"),
        (f"ETIS/masks/{N}.png m/[P/ETIS|Q/ColonDB]/{N}.png", "ETIS/masks m", "Q/ColonDB: which dataset"),
        (f"one/masks/{N}.png Q/two/{N}.png", "one/masks Q", r"If it is a method, pass 'Q/two/\{image\}"),
        (f"[one|two]/masks/{N}.png Q/[two|three]/{N}.png", "one/masks Q", "Q/two: which dataset"),
        (f"gt/one/{N}.png m/[one|two]/P/{N}.png", "gt m/*", "m/two: which dataset"),
        (f"gt/one/{N}.png P/[one|two]/{N}.png", "gt P/*", "P/two: which dataset"),
        (f"gt/SOC-AC/{N}.png M/SOC/SOC-BO/{N}.png", "gt M", "which dataset"),
        (f"X/Test/GT/{N}.png M/X/Train/{N}.png", "X M", "which dataset"),
        (f"set/[GT|masks]/{N}.png M/{N}.png", "set M", r"set/GT/\{image\}.png.*set/masks/\{image\}.png"),
        (f"set/gt/cat_{N}.png M/{N}.png", "set M", "no file is named after a mask"),
        (f"set/gt/{N}.png M/dog_{N}.png", "set M", r"pass 'M/dog_\{image\}.png'"),
        (f"set/gt/{N}.png M/{N}[|_edge].png", "set M", r"'M/\{image\}.png', 'M/\{image\}_edge.png'"),
        (f"set/gt/{N}.png M/{N}_[a|b].png", "set Ours=M", "several methods"),
        (f"set/gt/{N}.png [P|Q]/{N}.png", "set Ours=P Ours=Q", "would be called Ours"),
        (f"set/gt/{N}.png M/{N}.mat", "set M", "cannot be read as pictures: 1.mat"),
        (f"gt/[a|b]/{N}.png M/a/{N}.png", "X=gt/* M", "Two datasets"),
        (f"gt/{N}.png M/{N}.png", "gt/{img}.png M", "Did you mean 'image'"),
        (f"gt/{N}.png M/{N}.png", "gt/{image.png M", "brace"),
        (f"gt/{N}.png M/{N}.png", "gt/{method}/{image}.png M", r"cannot have \{method\}"),
        (f"gt/{N}.png M/{N}.png", "gt/{image}.jpg M", "No file fits.*gt/1.png"),
        (f"gt/{N}.png M/x/{N}.png", "gt M/{group}/{image}.png", "not in groups"),
        (f"gt/{N}.png M/[x|y]/{N}.png", "gt M/*/{image}.png", "two pairings"),
        (f"gt/[a|b]/{N}.png M/{N}.png", "gt M/{image}.png", r"Put \{dataset\}"),
        (f"work/[a/gt|Ours]/{N}.png", "work work/Ours", "also taken for a dataset's masks"),
        (f"set/GT/{N}[|_gt].png M/{N}.png", "set M", "3 of 6 maps missing"),
        (f"gt/{N}.png", "gt Ours=nowhere", "nowhere: no such folder"),
    ],
)
def test_what_has_two_meanings_or_none_is_refused(make, files, arguments, message):
    make(files)
    with pytest.raises(InputError, match=message):
        search(arguments)


@pytest.mark.parametrize(
    ("files", "arguments", "expected"),
    [
        (f"gt/[a|b_c]/[x|y]/GT/mask_{N}.png out/[P|My_Net]_[a|b_c]/[x|y]/{N}.png", "gt/{dataset}/{group}/GT/mask_{image}.png out/{method}_{dataset}/{group}/{image}.png", "a 6: My_Net P; b_c 6: My_Net P"),
        ("s/gt/[1|1_2].png m/[1|1_2]_[FT|FT_x].png", "s m/{image}_{method}.png", "s 2: FT FT_x"),
        (f"s/gt/mask_{N}.png m/P/{N}_0.9.png", "s m/P/{image}_*.png", "s 3: P"),
        (f"s/{N}/mask.png m/{N}/[P|Q].png", "s/{image}/mask.png m/{image}/{method}.png", "s 3: P Q"),
        (f"gt/[v_a|v_b]_{N}.png M/[v_a|v_b]/{N}.jpg", "V=gt/{group}_{image}.png M/{group}", "V 6: M"),
        (f"gt/[a|b]/odd/{N}.png out/[a|b]-P/x/{N}.png", "gt/{dataset}/odd out/{dataset}-{method}/x", "a 3: P; b 3: P"),
        (f"gt/a/{N}.[png|jpg] lr=0.1/a/{N}.png", "gt/a/*.jpg lr=0.1/{dataset}/{image}", "a 3: lr=0.1"),
        (f"gt/a/{N}.png e/lr=1/best/a/{N}.png", "gt Ours=e/lr=1/best", "a 3: Ours"),
        (f"ETIS/gt/{N}.png maps/SIP/{N}.png", "ETIS SIP=maps/SIP", "ETIS 3: SIP"),
        (f"gt/[a|b]/{N}.png [x/a|y/b]/{N}.png", "gt Ours=x Ours=y", "a 3: Ours; b 3: Ours"),
    ],
)  # fmt: skip
def test_patterns_and_names(make, files, arguments, expected):
    make(files)
    assert summary(search(arguments, average="groups" if "{group}" in arguments else None)) == expected


@pytest.mark.parametrize(
    ("files", "arguments", "average"),
    [*((*each[:2], None) for each in FLAT), *((*each[:2], "images") for each in GROUPED if "level" not in each[0])],
)
def test_the_patterns_that_are_shown_give_the_same_pairs(make, files, arguments, average):
    make(files)
    found = search(arguments, average=average)
    masks, maps = (shlex.split(" ".join(found.patterns[kind])) for kind in ("Masks", "Maps"))
    assert files_of(find(masks, maps, average=average, allow_missing_datasets=True)) == files_of(found)


def test_names_from_a_dict_and_aliases(make):
    make(f"gt/[DUT-OMRON|b]/{N}.png P/[DUT-O|b]/{N}.png Q/[DUT-OMRON|b]/{N}.png")
    with pytest.raises(InputError, match="all maps missing from P"):
        search("gt P Q")
    assert summary(search("gt P Q", aliases=["DUT-O=DUT-OMRON"])) == "DUT-OMRON 3: P Q; b 3: P Q"
    assert summary(search("gt P Q", aliases={"DUT-OMRON": "DUT-O"})) == "DUT-O 3: P Q; b 3: P Q"
    assert summary(find({"Mine": "gt/b"}, {"x=y": "P", "z": Path("Q")})) == "Mine 3: x=y z"
    with pytest.raises(InputError, match="OTHER=NAME"):
        search("gt P Q", aliases="DUT-O")


def test_a_method_may_lack_a_dataset_but_not_an_image(make):
    make(f"gt/[a|b]/{N}.png P/[a|b]/{N}.png Q/a/{N}.png")
    assert summary(search("gt P Q", allow_missing_datasets=True)) == "a 3: P Q; b 3: P"
    Path("P/b/2.png").unlink()
    with pytest.raises(InputError, match=r"1 of 3 maps missing: 2.png"):
        search("gt P Q", allow_missing_datasets=True)


def test_a_videos_first_and_last_masks_need_no_map(make):
    make("D/GT/x/[8|9|10|11].png D/GT/short/[1|2].png M/x/[9|10].png M/x/12.png")
    found = search("D M", average="videos")
    assert found.datasets[0].images == ["x/9", "x/10"]
    assert "left out 1 video with no mask between the first and the last: short" in found.notes[0]
    with pytest.raises(InputError, match=r"4 of 6 maps missing: short/1.png"):
        search("D M", average="groups")
    with pytest.raises(InputError, match="no groups"):
        search("D/GT/x M/x", average="videos")


def test_cod10ks_images_with_no_object_need_no_maps(make):
    make(f"COD10K/Test/GT_Object/COD10K-[CAM|NonCAM]-{N}.png P/COD10K-[CAM|NonCAM]-{N}.png Q/COD10K-CAM-{N}.png")
    [whole], [usual] = search("COD10K P").datasets, search("COD10K P Q").datasets
    assert (len(whole.images), whole.outside_headline) == (6, spelt_out(f"COD10K-NonCAM-{N}"))
    assert (usual.images, usual.outside_headline) == (spelt_out(f"COD10K-CAM-{N}"), [])
    Path("Q/COD10K-CAM-2.png").unlink()
    with pytest.raises(InputError, match="1 of 3 maps missing"):
        search("COD10K P Q")


def test_nothing_that_could_be_data_is_passed_over_unnamed(make):
    make(f"gt/a/[masks|images|depth|seg2]/{N}.png gt/a/masks/4.avif gt/[plot.png|more.zip] gt/b/images/1.jpg")
    make(f"maps/M/[a|c]/{N}.png maps/M/a/[9.png|old/1.png] maps/M/logs/log.txt")
    Path("maps/failed").mkdir()
    found = search("gt maps")
    notes = " ".join(found.notes)
    for name in ["seg2", "4.avif", "plot.png", "more.zip", "gt/b/", "M/c/", "9.png", "old/", "failed/"]:
        assert name in notes
    assert not re.search("images|depth|logs", notes)
    assert "gt/a/depth/" in str(found)


def test_the_dry_run_shows_patterns_and_counts_even_if_maps_are_missing(make):
    make(f"gt/[a|b]/mask_{N}.png maps/[P|Q]/[a|b]/[1|2].png")
    found = search("gt maps/*", check=False)
    assert str(found).splitlines()[:5] == [
        "Masks:  'gt/{dataset}/mask_{image}.png'",
        "Maps:   'maps/{method}/{dataset}/{image}.png'",
        "",
        "a: 3 masks, 3 images to score",
        "  P  2 of 3 maps, in maps/P/a",
    ]
    with pytest.raises(InputError, match=r"maps missing: 3.png"):
        found.check()


@pytest.mark.parametrize(
    ("files", "masks", "images", "last"),
    [
        (f"D/[RGB|GT|depth]/{N}.png", "D", "D", "D/RGB/3.png"),
        (f"d/[a|b]/[RGB|GT|T]/{N}.png", "d", "d", "d/b/RGB/3.png"),
        (f"[gt|photos]/[a|b]/{N}.png", "gt", "photos", "photos/b/3.png"),
        (f"gt/[a|b]/{N}.png p/[a|b]/x{N}.jpg", "gt", "p/{dataset}/x{image}.jpg", "p/b/x3.jpg"),
        (f"D/{N}[.jpg|_gt.png]", "D", None, "D/3.jpg"),
        (f"D/{N}[.png|_gt.png|_depth.png]", "D", None, "D/3.png"),
        (f"D/Imgs/{N}.[jpg|png]", "D/Imgs/{image}.png", None, "D/Imgs/3.jpg"),
        (f"D/GT/mask_{N}.png D/Image/img_{N}.jpg", "D", "D", "D/Image/img_3.jpg"),
        (f"DAVIS/[x|y]/[GT|Imgs]/{N}.png", "DAVIS", "DAVIS", "DAVIS/y/Imgs/3.png"),
        (f"DAVIS/[Annotations|JPEGImages]/480p/[x|y]/{N}.png", "DAVIS", "DAVIS", "DAVIS/JPEGImages/480p/y/3.png"),
        (f"COD10K/[Test|Train]/[GT_Object|Image]/{N}.png", "COD10K/Test", "COD10K", "COD10K/Test/Image/3.png"),
        ("SED2/[a|b]/human_seg/1.png SED2/a/src_color/x.png SED2/b/src_color/[b|c].png", "SED2", None, "SED2/b/src_color/b.png"),
    ],
)  # fmt: skip
def test_photos_are_found_for_masks_alone_and_again(make, files, masks, images, last):
    make(files)
    dataset = find(masks, images=images, average="images" if masks == "DAVIS" else None).datasets[-1]
    assert dataset.photo_paths()[-1] == last
    paths = [dataset.masks[image] for image in dataset.images]
    again = find_again(dataset.name, dataset.folder, dataset.images, paths, images=images)
    assert again.photo_paths() == dataset.photo_paths()
    if images == masks:
        nearby = find_again(dataset.name, dataset.folder.absolute(), dataset.images, paths)
        assert nearby.photo_paths()[-1].endswith(last)
    if "{" not in masks:
        alone = {str(path) for each in find_photo_sets(images or masks, []) for path in each.photos.values()}
        assert alone >= set(dataset.photo_paths())
        assert not any(re.search("(?i)gt|depth|Annot", path) for path in alone)


def test_photos_of_another_dataset_are_refused(make):
    make(f"ETIS/masks/{N}.png ColonDB/images/{N}.png")
    with pytest.raises(InputError, match="no folder named ETIS"):
        find("ETIS", images="ColonDB")
    with pytest.raises(InputError, match="holds the masks, and no photos"):
        find("ETIS", images="ETIS/masks")


def test_the_video_data_as_it_is(data):
    found = find(data / "saliency/video/Datasets", sorted(data.glob("saliency/video/results/*")), average="videos")
    assert (summary(found), found.notes) == ("DAVIS 36: MC RBD", [])


def test_a_dataset_and_its_images_go_by_their_other_names(make):
    make("THUR15000/Dog/1_gt.png")
    [dataset] = find("THUR15000", aliases="T15=THUR15K").datasets
    assert [dataset.is_named(name) for name in ("thur-15k", "THUR15000", "T15", "THUR")] == [True, True, True, False]
    assert dataset.short_names == {"Dog/1_gt": "Dog/1"}


@pytest.mark.parametrize("maps", ["", "M/a/1.png", f"M/a/{N}.png", f"M/a/{N}.png M/b/1.png"])
@pytest.mark.parametrize("given", ["M", "'M/{dataset}/{image}.png'"])
def test_a_run_that_was_cut_short_is_named_before_its_missing_maps(make, maps, given):
    make(f"gt/[a|b]/{N}.png M/[a|b]/.visgauge-unfinished N/[a|b]/{N}.png {maps}")
    with pytest.raises(InputError, match=r"^M/[ab]: the command that writes it has not finished"):
        search(f"gt {given} N")


def test_a_training_set_is_another_dataset_where_a_folder_names_this_one(make):
    make(f"ECSSD/gt/{N}.png maps/U2Net_[DUTS|ECSSD]/{N}.png")
    with pytest.raises(InputError, match="U2Net_DUTS is not among") as refused:
        search("ECSSD/gt maps/*")
    advice = re.search(r"If it is a method, pass (\S+)", str(refused.value))[1]
    assert summary(search(f"ECSSD/gt {advice}")) == "ECSSD 3: U2Net_DUTS"
