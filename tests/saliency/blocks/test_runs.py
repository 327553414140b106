import numpy as np
from hypothesis import given
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import ndimage

from visgauge.saliency.blocks.runs import component_boxes


@given(arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=14)))
def test_components_equal_scipys(mask):
    labels, _ = ndimage.label(mask)
    expected_boxes, expected_centres = [], []
    for number, (rows, columns) in enumerate(ndimage.find_objects(labels), 1):
        y, x = np.nonzero(labels == number)
        expected_boxes.append([columns.start, rows.start, columns.stop - columns.start, rows.stop - rows.start, len(x)])
        expected_centres.append([x.mean(), y.mean()])
    boxes, centres = component_boxes(mask)
    assert boxes.tolist() == expected_boxes
    assert centres.tolist() == expected_centres
