"""The models of Borji et al., IEEE TIP 2015. Each is a module with a function `saliency`, and a row of the table here.

That function takes a `Picture`, and gives floats that are clipped to 0..1. If the model's `needs` is "arrays" or
"masks", the function also takes `learned`, a mapping of arrays. If it is "corpus", it takes `corpus`.
"""

from dataclasses import dataclass
from typing import Final, Literal

Category = Literal["salient object", "fixation", "objectness", "baseline"]
Grade = Literal["matches stored maps", "written from source", "retrained", "reconstruction"]
Need = Literal["arrays", "masks", "corpus"]

CHECKED: Final = "matches stored maps"
UNCHECKED: Final = "written from source"
RETRAINED: Final = "retrained"
RECONSTRUCTED: Final = "reconstruction"
# The models that look at the rest of the dataset.
_FROM_DATASET: dict[str, Need] = {"AAM": "masks", "LBI": "corpus"}


@dataclass(frozen=True)
class Model:
    """A built-in saliency model, and the evidence that it is the one in its paper.

    Attributes:
        name: What `predict` calls it.
        category: The kind of map that it was designed to make.
        citation: Its authors, and where they published it.
        verification: Its grade. It "matches stored maps" if their median correlation with its own is at least 0.9,
            and their max F is within 0.02 of its own. Otherwise it is "written from source", "retrained" on other
            data than the original, or a "reconstruction" of a program that is not public.
        correlation: The lowest median correlation with a set of stored maps, if there is any such set.
        arrays: The model whose learned arrays it uses, if it uses any.

    Examples:
        >>> from visgauge import saliency
        >>> saliency.MODELS["FT"].evidence
        'matches stored maps (correlation 1.00)'
    """

    name: str
    category: Category
    citation: str
    verification: Grade
    correlation: float | None = None
    arrays: str | None = None

    @property
    def module(self) -> str:
        """The name of the module that holds its function."""
        return f"{__name__}.{self.name.lower().replace('-', '_')}"

    @property
    def needs(self) -> Need | None:
        """What it takes besides the photo: learned arrays, the dataset's masks, or other photos."""
        return "arrays" if self.arrays else _FROM_DATASET.get(self.name)

    @property
    def evidence(self) -> str:
        """The grade, with the correlation where one was measured."""
        if self.correlation is None:
            return self.verification
        return f"{self.verification} (correlation {self.correlation:.2f})"

    @property
    def is_stand_in(self) -> bool:
        """Whether its scores must not be printed as those of the original."""
        return self.verification in (RETRAINED, RECONSTRUCTED)


MODELS = {
    model.name: model
    for model in (
        Model("DRFI", "salient object", "Jiang, Wang, Yuan, Wu, Zheng, Li; CVPR 2013", RETRAINED, 0.98, arrays="DRFI"),
        Model("RBD", "salient object", "Zhu, Liang, Wei, Sun; CVPR 2014", CHECKED, 0.97),
        Model("DSR", "salient object", "Li, Lu, Zhang, Ruan, Yang; ICCV 2013", UNCHECKED),
        Model("MC", "salient object", "Jiang, Zhang, Lu, Yang, Yang; ICCV 2013", UNCHECKED),
        Model("GMR", "salient object", "Yang, Zhang, Lu, Ruan, Yang; CVPR 2013", CHECKED, 0.93),
        Model("RC", "salient object", "Cheng, Mitra, Huang, Torr, Hu; IEEE TPAMI 2015", CHECKED, 1.0),
        Model("HC", "salient object", "Cheng, Mitra, Huang, Torr, Hu; IEEE TPAMI 2015", CHECKED, 1.0),
        Model("GC", "salient object", "Cheng, Warrell, Lin, Zheng, Vineet, Crook; ICCV 2013", UNCHECKED, 0.99),
        Model("GU", "salient object", "Cheng, Warrell, Lin, Zheng, Vineet, Crook; ICCV 2013", CHECKED, 1.0),
        Model("FT", "salient object", "Achanta, Hemami, Estrada, Süsstrunk; CVPR 2009", CHECKED, 1.0),
        Model("MSS", "salient object", "Achanta, Süsstrunk; ICIP 2010", CHECKED, 1.0),
        Model("LC", "salient object", "Zhai, Shah; ACM Multimedia 2006", CHECKED, 1.0),
        Model("AC", "salient object", "Achanta, Estrada, Wils, Süsstrunk; ICVS 2008", UNCHECKED, 0.75),
        Model("SF", "salient object", "Perazzi, Krähenbühl, Pritch, Hornung; CVPR 2012", UNCHECKED, 0.75),
        Model("GS", "salient object", "Wei, Wen, Zhu, Sun; ECCV 2012", CHECKED, 0.93),
        Model("GR", "salient object", "Yang, Zhang, Lu; IEEE SPL 2013", UNCHECKED),
        Model("PCA", "salient object", "Margolin, Tal, Zelnik-Manor; CVPR 2013", CHECKED, 0.99),
        Model("SEG", "salient object", "Rahtu, Kannala, Salo, Heikkilä; ECCV 2010", UNCHECKED, 0.76),
        Model("CA", "salient object", "Goferman, Zelnik-Manor, Tal; CVPR 2010", UNCHECKED, 0.93),
        Model("CB", "salient object", "Jiang, Wang, Yuan, Liu, Zheng, Li; BMVC 2011", CHECKED, 0.99),
        Model("FES", "salient object", "Rezazadegan Tavakoli, Rahtu, Heikkilä; SCIA 2011", UNCHECKED),
        Model("SWD", "salient object", "Duan, Wu, Miao, Qing, Fu; CVPR 2011", CHECKED, 1.0),
        Model("HDCT", "salient object", "Kim, Han, Tai, Kim; CVPR 2014", RETRAINED, arrays="HDCT"),
        Model("LMLC", "salient object", "Xie, Lu, Yang; IEEE TIP 2013", UNCHECKED),
        Model("HS", "salient object", "Yan, Xu, Shi, Jia; CVPR 2013", RECONSTRUCTED, 0.88),
        Model("CHM", "salient object", "Li, Li, Shen, Dick, van den Hengel; ICCV 2013", RECONSTRUCTED),
        Model("UFO", "salient object", "Jiang, Ling, Yu, Peng; ICCV 2013", RECONSTRUCTED, arrays="OBJ"),
        Model("SVO", "salient object", "Chang, Liu, Chen, Lai; ICCV 2011", RECONSTRUCTED, arrays="OBJ"),
        Model("MNP", "salient object", "Margolin, Zelnik-Manor, Tal; The Visual Computer 2013", RECONSTRUCTED),
        Model("LBI", "salient object", "Siva, Russell, Xiang, Agapito; CVPR 2013", RECONSTRUCTED),
        Model("IT", "fixation", "Itti, Koch, Niebur; IEEE TPAMI 1998", CHECKED, 0.98),
        Model("AIM", "fixation", "Bruce, Tsotsos; NIPS 2005", RETRAINED, 0.99, arrays="AIM"),
        Model("GB", "fixation", "Harel, Koch, Perona; NIPS 2006", UNCHECKED, 0.48),
        Model("SR", "fixation", "Hou, Zhang; CVPR 2007", CHECKED, 1.0),
        Model(
            "SUN",
            "fixation",
            "Zhang, Tong, Marks, Shan, Cottrell; Journal of Vision 2008",
            RETRAINED,
            0.87,
            arrays="SUN",
        ),
        Model("SeR", "fixation", "Seo, Milanfar; Journal of Vision 2009", CHECKED, 1.0),
        Model("SIM", "fixation", "Murray, Vanrell, Otazu, Parraga; CVPR 2011", CHECKED, 1.0),
        Model("SS", "fixation", "Hou, Harel, Koch; IEEE TPAMI 2012", UNCHECKED),
        Model("COV", "fixation", "Erdem, Erdem; Journal of Vision 2013", UNCHECKED),
        Model("BMS", "fixation", "Zhang, Sclaroff; ICCV 2013", RECONSTRUCTED),
        Model("BMS-fixation", "fixation", "Zhang, Sclaroff; IEEE TPAMI 2016", UNCHECKED),
        Model("OBJ", "objectness", "Alexe, Deselaers, Ferrari; CVPR 2010", RETRAINED, arrays="OBJ"),
        Model("AAM", "baseline", "Borji, Cheng, Jiang, Li; IEEE TIP 2015", CHECKED),
    )
}
