"""The contests of `bench/run race`, by name. Each gives a group of them for the sizes that are asked for."""

from contests import filters, generated, nudft, pages, pixels, stages, transforms
from session import ROOT

CONTESTS = {
    make.__name__: make
    for make in (
        filters.matched_filter,
        filters.matched_filter_lengths,
        filters.matched_filter_types,
        filters.row_filter,
        filters.fill_gaps,
        filters.fft,
        filters.long_fft,
        transforms.centered_fft2,
        transforms.centered_filter,
        transforms.magnitude_phase,
        stages.domain_update,
        stages.stages,
        pages.lu_pages,
        pages.lu_nopivot,
        nudft.nudft_direct,
        nudft.nudft_separable,
        nudft.nufftn,
        nudft.products,
        pixels.undistort,
        pixels.integral_images,
        pixels.warp_map,
        pixels.node_distance,
        generated.generated,
    )
}
WORKLOADS = [name for name in CONTESTS if (ROOT / "examples" / name).exists()]
