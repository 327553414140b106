"""Until its last caller has moved to `inventory`."""

from visgauge.saliency.data.inventory import FoundDataset as FoundDataset
