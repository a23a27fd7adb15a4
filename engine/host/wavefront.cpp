// A cell may take a step once all its neighbours have taken the one before. So a wave that moves through the
// planes can take several steps, each a plane behind the last, while the planes between them stay in cache.
//
// Each thread has a slab of planes, of which each step leaves out one more at both ends. What is left of the
// steps around each seam follows afterwards. Wide planes are cut into tiles of rows, which lag in the same
// way.
#include "host/wavefront.hpp"

#include <algorithm>

#include <omp.h>
#include <unistd.h>

#include "host/parallel.hpp"

namespace kiln::host {
namespace {

constexpr Int max_depth = 8;

/// What a thread may fill: half of its share of the last cache, or its own second one.
Int cache_bytes(int threads) {
    const Int shared = std::min<Int>(sysconf(_SC_LEVEL3_CACHE_SIZE) / 2 / threads, Int{8} << 20);
    return std::max({shared, Int{sysconf(_SC_LEVEL2_CACHE_SIZE)}, Int{1} << 20});
}

/// A box as planes of rows. In two dimensions a plane is one row.
struct Planes {
    explicit Planes(const ir::Extents& box)
        : row(box[0]), rows(box[2] > 1 ? box[1] : 1), count(box[2] > 1 ? box[2] : box[1]) {}

    [[nodiscard]] Int cells() const { return row * rows; }

    Int row;
    Int rows;
    Int count;
};

const CellCode& code_of(const runtime::Step& step) {
    return static_cast<const CellModule*>(step.module)->code();
}

Int bytes_written(const ir::Plan& step) {
    Int bytes = 0;
    for (const ir::Access& access : step.main().outputs)
        bytes += is_real(access.type) ? access.element_size() : 0;
    return bytes;
}

int threads_for(const Planes& planes, Int cell_bytes) {
    return static_cast<int>(std::clamp<Int>(
        planes.cells() * planes.count * cell_bytes * 4 / least_parallel_work, 1, omp_get_max_threads()));
}

/// One thread's walkers, a walker for each step.
class Wave {
public:
    Wave(std::span<const runtime::Step> steps, const Planes& planes, Int slab, Int cached_cells)
        : planes_(planes), depth_(std::ssize(steps)) {
        const Int cached_rows = cached_cells / ((depth_ + 2) * planes.row);
        tile_ = std::max(cached_rows - depth_, 2 * depth_);
        // Where a few rows of all planes of a thin slab fit, a thin tile finds the last one's rows in cache.
        if (planes.rows > tile_ && slab <= std::min(cached_rows, 4 * depth_))
            tile_ = std::max<Int>(512 / planes.row, 2);
        walkers_.reserve(steps.size());
        for (const runtime::Step& step : steps) walkers_.emplace_back(code_of(step), step.slots, 0, 0);
        // Intel's last cache is slow enough to need prefetches too. On AMD's they cost a tenth.
        if (__builtin_cpu_is("intel")) return;
        for (CellWalker& walker : std::span(walkers_).subspan(1)) walker.expect_cached();
    }

    /// Step n covers the planes from `low + n*inward` up to `high - n*inward`, which may wrap around. No
    /// other thread computes those from `own_low` up to `own_high`.
    void run(Int low, Int high, Int inward, Int own_low, Int own_high) {
        const Int span = planes_.rows + 2 * depth_;
        const Int tile = planes_.rows <= tile_ ? span : tile_;
        for (Int first = 0; first < span; first += tile) {
            for (Int front = low; front < high + 2 * depth_; ++front) {
                for (Int step = 0; step < depth_; ++step) {
                    const Int plane = front - step;
                    if (plane < low + step * inward || plane >= high - step * inward) continue;
                    const Int wrap = plane < 0 ? planes_.count : 0;
                    walkers_[step].own(std::max<Int>(own_low + wrap, 0) * planes_.cells(),
                                       std::min(own_high + wrap, planes_.count) * planes_.cells());
                    walk_rows(step, plane + wrap, std::max(step, first - step),
                              std::min(planes_.rows + step, first + tile - step));
                }
            }
        }
    }

private:
    // A step starts a row later than the one before, and wraps: the last row may be the first's neighbour.
    void walk_rows(Int step, Int plane, Int first, Int end) {
        while (first < end) {
            const Int row = first % planes_.rows;
            const Int count = std::min(end - first, planes_.rows - row);
            walkers_[step].walk((plane * planes_.rows + row) * planes_.row, count * planes_.row);
            first += count;
        }
    }

    Planes planes_;
    Int depth_;
    Int tile_;
    std::vector<CellWalker> walkers_;
};

} // namespace

int sweep_depth(const ir::Plan& step, const ir::Extents& box) {
    const Int cell_bytes = bytes_written(step);
    const Planes planes(box);
    return static_cast<int>(
        std::clamp<Int>(planes.count / threads_for(planes, cell_bytes) / 2, 1, max_depth));
}

void sweep(std::span<const runtime::Step> steps) {
    const Int cell_bytes = bytes_written(code_of(steps.front()).layout.plan);
    ir::Extents box{};
    std::copy_n(steps.front().slots.begin(), 3, box.begin());
    const Planes planes(box);
    const int slabs = static_cast<int>(
        std::clamp<Int>(planes.count / (2 * std::ssize(steps)), 1, threads_for(planes, cell_bytes)));
    const auto seam = [&](Int n) {
        return n < 0 ? planes.count * (slabs - 1) / slabs - planes.count : planes.count * n / slabs;
    };
    const auto middle = [&](Int n) { return seam(n) + (seam(n + 1) - seam(n)) / 2; };

    const Int cached_cells = cache_bytes(slabs) / cell_bytes;
    std::vector<std::optional<Wave>> waves(slabs);
    for (const bool is_seam : {false, true}) {
        in_parallel(slabs, [&](int n) {
            Wave& wave =
                is_seam ? *waves[n] : waves[n].emplace(steps, planes, planes.count / slabs, cached_cells);
            is_seam ? wave.run(seam(n), seam(n), -1, middle(n - 1), middle(n))
                    : wave.run(seam(n), seam(n + 1), 1, seam(n), seam(n + 1));
        });
    }
}

} // namespace kiln::host
