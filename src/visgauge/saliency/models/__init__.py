"""The models of Borji et al., IEEE TIP 2015. Each is a module with a function `saliency`, and a row of the table here.

That function takes a `Picture` and, if the model has any, its learned arrays. It gives floats that are clipped to 0..1.
"""

from dataclasses import dataclass
from typing import Literal

Category = Literal["salient object", "fixation", "objectness", "baseline"]
CHECKED, UNCHECKED, RETRAINED = "checked against stored maps", "follows its description, unchecked", "retrained"


@dataclass(frozen=True)
class Model:
    name: str
    category: Category
    citation: str
    verification: str

    @property
    def module(self) -> str:
        return f"{__name__}.{self.name.lower()}"


MODELS = {
    model.name: model
    for model in (
        Model("DRFI", "salient object", "Jiang, Wang, Yuan, Wu, Zheng, Li; CVPR 2013", RETRAINED),
        Model("RBD", "salient object", "Zhu, Liang, Wei, Sun; CVPR 2014", CHECKED),
        Model("DSR", "salient object", "Li, Lu, Zhang, Ruan, Yang; ICCV 2013", UNCHECKED),
        Model("MC", "salient object", "Jiang, Zhang, Lu, Yang, Yang; ICCV 2013", UNCHECKED),
        Model("GMR", "salient object", "Yang, Zhang, Lu, Ruan, Yang; CVPR 2013", CHECKED),
        Model("RC", "salient object", "Cheng, Mitra, Huang, Torr, Hu; IEEE TPAMI 2015", CHECKED),
        Model("HC", "salient object", "Cheng, Mitra, Huang, Torr, Hu; IEEE TPAMI 2015", CHECKED),
        Model("GC", "salient object", "Cheng, Warrell, Lin, Zheng, Vineet, Crook; ICCV 2013", CHECKED),
        Model("GU", "salient object", "Cheng, Warrell, Lin, Zheng, Vineet, Crook; ICCV 2013", CHECKED),
        Model("FT", "salient object", "Achanta, Hemami, Estrada, Süsstrunk; CVPR 2009", CHECKED),
        Model("MSS", "salient object", "Achanta, Süsstrunk; ICIP 2010", CHECKED),
        Model("LC", "salient object", "Zhai, Shah; ACM Multimedia 2006", CHECKED),
        Model("AC", "salient object", "Achanta, Estrada, Wils, Süsstrunk; ICVS 2008", CHECKED),
        Model("SF", "salient object", "Perazzi, Krähenbühl, Pritch, Hornung; CVPR 2012", CHECKED),
        Model("GS", "salient object", "Wei, Wen, Zhu, Sun; ECCV 2012", CHECKED),
        Model("GR", "salient object", "Yang, Zhang, Lu; IEEE SPL 2013", UNCHECKED),
        Model("PCA", "salient object", "Margolin, Tal, Zelnik-Manor; CVPR 2013", CHECKED),
        Model("SEG", "salient object", "Rahtu, Kannala, Salo, Heikkilä; ECCV 2010", CHECKED),
        Model("CA", "salient object", "Goferman, Zelnik-Manor, Tal; CVPR 2010", CHECKED),
        Model("CB", "salient object", "Jiang, Wang, Yuan, Liu, Zheng, Li; BMVC 2011", CHECKED),
        Model("FES", "salient object", "Rezazadegan Tavakoli, Rahtu, Heikkilä; SCIA 2011", UNCHECKED),
        Model("SWD", "salient object", "Duan, Wu, Miao, Qing, Fu; CVPR 2011", CHECKED),
        Model("HDCT", "salient object", "Kim, Han, Tai, Kim; CVPR 2014", RETRAINED),
        Model("IT", "fixation", "Itti, Koch, Niebur; IEEE TPAMI 1998", CHECKED),
        Model("AIM", "fixation", "Bruce, Tsotsos; NIPS 2005", RETRAINED),
        Model("GB", "fixation", "Harel, Koch, Perona; NIPS 2006", CHECKED),
        Model("SR", "fixation", "Hou, Zhang; CVPR 2007", CHECKED),
        Model("SUN", "fixation", "Zhang, Tong, Marks, Shan, Cottrell; Journal of Vision 2008", RETRAINED),
        Model("SeR", "fixation", "Seo, Milanfar; Journal of Vision 2009", CHECKED),
        Model("SIM", "fixation", "Murray, Vanrell, Otazu, Parraga; CVPR 2011", CHECKED),
        Model("SS", "fixation", "Hou, Harel, Koch; IEEE TPAMI 2012", UNCHECKED),
        Model("COV", "fixation", "Erdem, Erdem; Journal of Vision 2013", UNCHECKED),
        Model("BMS", "fixation", "Zhang, Sclaroff; ICCV 2013", UNCHECKED),
        Model("OBJ", "objectness", "Alexe, Deselaers, Ferrari; CVPR 2010", RETRAINED),
        Model("AAM", "baseline", "Borji, Cheng, Jiang, Li; IEEE TIP 2015", CHECKED),
    )
}
# In the benchmark, but with no public description that is exact enough to write them from.
NOT_INCLUDED = ("HS", "SVO", "LMLC", "CHM", "UFO", "MNP", "LBI")
