// How a GPU takes several steps in one pass through memory. NVRTC compiles this file together with a Cell as
// in cells.cuh, whose Inputs and Outputs have the populations in `f`, and which also has
//
//   Real, Stored, opposite     the populations' type in registers and in memory, and each link's opposite
//   depth, width, height       the steps of a pass, and a tile's cells; in two dimensions its height is 1
//   source                     the first slot of the columns that the first step reads
//   fetches_early              whether there are registers to load a plane during the step before
//
// A block is a tile that marches through the planes. Each step is a plane behind the one before, and leaves
// out one more cell of the tile's rim. A step leaves its populations in a ring of planes in shared memory,
// and the next one takes them from each cell's neighbours there.
#ifndef KILN_MARCH_CUH
#define KILN_MARCH_CUH

#include "cells.cuh"
#ifdef __CUDACC__
#include "pace.cuh"
#endif

namespace kiln {

/// What a launch's blocks do. Work item n is tile `first_tile + n % tiles` in stretch `n / tiles`.
struct Wave {
    unsigned
        columns; ///< The tiles along the first axis. Those at its ends are numbered last if `parts_ends`.
    unsigned rows;
    unsigned first_tile;
    unsigned tiles;
    unsigned first_item;
    unsigned length; ///< The planes of a stretch.
    Int first_plane;
    Int end_plane;
    bool parts_ends;
    bool clears_solids; ///< Otherwise the target holds zeros there already.
};

/// The planes in a link's ring: the newest, and those until its population arrives or may bounce back.
KILN_FUNCTION constexpr int ring_planes(int ahead, bool has_barriers) {
    return ahead < 0 && has_barriers ? 2 : 2 + ahead;
}

/// The cells in a plane of the ring that this step fills.
KILN_FUNCTION constexpr int ring_cells(int width, int height, int step) {
    return (width - 2 * step) * (height == 1 ? 1 : height - 2 * step);
}

/// The planes of marks that follow the populations.
constexpr int mark_planes = 2;

#ifdef __CUDACC__

template <class Cell> class March {
    using Site = typename Cell::Site;
    using Real = typename Cell::Real;
    using Stored = typename Cell::Stored;
    using At = Visitor<Cell>;

    static constexpr int depth = Cell::depth;
    static constexpr int width = Cell::width;
    static constexpr int height = Cell::height;
    static constexpr bool is_flat = height == 1;
    static constexpr int rim = depth - 1;
    static constexpr int plane_axis = is_flat ? 1 : 2;
    static constexpr bool has_barriers =
        Cell::has_flags || (Cell::face(0) | Cell::face(2) | Cell::face(4)) != 0;

    static constexpr bool has_mirrors = Cell::face(0) == mirror_face || Cell::face(1) == mirror_face ||
                                        Cell::face(2) == mirror_face || Cell::face(3) == mirror_face ||
                                        Cell::face(4) == mirror_face || Cell::face(5) == mirror_face;

    // A cell's blocked links and these bits follow it through the steps in one word.
    static constexpr unsigned rule_mark = 1U << 29;
    static constexpr unsigned near_mark = 1U << 30;
    static constexpr unsigned idle_mark = 1U << 31;

    /// A thread's cell in one step.
    struct Seat {
        bool is_taken;
        unsigned before; ///< Its address in the first plane of the ring that it reads.
        unsigned after;  ///< And of the one that it fills.
        Site x;
        Site y;
    };

    struct Fetched {
        Stored f[Cell::links];
        unsigned marks;
    };

    static __device__ constexpr int ahead(int link) {
        return is_flat ? Cell::offset(link).y : Cell::offset(link).z;
    }
    static __device__ constexpr int sideways(int link) { return is_flat ? 0 : Cell::offset(link).y; }

    static __device__ __forceinline__ int planes_before(int link) {
        int planes = 0;
#pragma unroll
        for (int earlier = 0; earlier < Cell::links; ++earlier)
            planes += earlier < link ? ring_planes(ahead(earlier), has_barriers) : 0;
        return planes;
    }

    /// The address of a cell in the first plane of the ring that `step` fills.
    static __device__ __forceinline__ unsigned ring(int step, int column, int row) {
        extern __shared__ double shared[];
        int cell = (is_flat ? 0 : row - step) * (width - 2 * step) + column - step;
#pragma unroll
        for (int earlier = 0; earlier < step; ++earlier)
            cell += (planes_before(Cell::links) + (has_barriers ? mark_planes : 0)) *
                    ring_cells(width, height, earlier);
        return settled(unsigned(__cvta_generic_to_shared(shared)) + cell * unsigned(sizeof(Real)));
    }

    /// What `step` left at that address for a link, `age` turns ago. Link `links` is the marks.
    template <class T = Real>
    __device__ __forceinline__ T* left(int step, unsigned address, int link, int age) const {
        const int cells = ring_cells(width, height, step);
        const int planes = link == Cell::links ? mark_planes : ring_planes(ahead(link), has_barriers);
        // Mirrors make the age a variable, and as an index that would put the whole march in memory.
        const unsigned third =
            !has_mirrors ? thirds_[age] : (age == 0 ? thirds_[0] : (age == 1 ? thirds_[1] : thirds_[2]));
        const unsigned plane = planes == 3 ? third : (planes == 2 ? (turn_ ^ age) & 1 : 0);
        void* const first =
            __cvta_shared_to_generic(settled(address + plane * unsigned(cells * sizeof(Real))));
        return reinterpret_cast<T*>(static_cast<Real*>(first) + planes_before(link) * cells);
    }

    /// Keeps the compiler from taking a sum apart, or computing it again in each turn.
    template <class T> static __device__ __forceinline__ T settled(T value) {
        if constexpr (sizeof(T) == 4) {
            asm("" : "+r"(value));
        } else {
            asm("" : "+l"(value));
        }
        return value;
    }

    static __device__ __forceinline__ Site wrapped(Int index, Site extent) {
        return index >= 0 ? Site(index) % extent : extent - 1 - Site(-1 - index) % extent;
    }

    /// Whether a step needs the cell at this index, of which `reach` lie beyond a periodic face.
    __device__ __forceinline__ bool is_needed(int axis, Int index, int reach) const {
        const Int beyond = Cell::face(2 * axis) != 0 ? 0 : reach;
        return index >= -beyond && index < Int(slots_[axis]) + beyond;
    }

    /// After the first step, whole warps take the rows of the tile's core, and the columns beside it follow.
    /// That aligns the stores, and spares conflicts in shared memory.
    __device__ __forceinline__ Seat seat_for(int step, Int first_x, Int first_y) const {
        const int rows = is_flat ? 1 : height - 2 * step;
        const int side = is_flat || step == 0 ? 0 : rim - step;
        const int core = width - 2 * step - 2 * side;
        const int extra = int(threadIdx.x) - core * rows;
        const bool is_core = extra < 0 || side == 0;
        const int sides = side > 0 ? 2 * side : 1;
        const int column =
            step + (is_core ? side + threadIdx.x % core : extra % sides + (extra % sides < side ? 0 : core));
        const int row = is_flat ? 0 : step + (is_core ? threadIdx.x / core : extra / sides);
        const Int x = first_x + column - rim;
        const Int y = first_y + row - rim;
        return {extra < 2 * side * rows && is_needed(0, x, rim - step) &&
                    (is_flat || is_needed(1, y, rim - step)),
                ring(step - 1, column, row), ring(step, column, row), wrapped(x, slots_[0]),
                is_flat ? 0 : wrapped(y, slots_[1])};
    }

public:
    __device__ __forceinline__ March(const Unsigned* slots, const Wave& wave) : slots_(slots), wave_(wave) {
        const unsigned item = wave.first_item + blockIdx.x;
        const unsigned tile = wave.first_tile + item % wave.tiles;
        const unsigned inner = wave.parts_ends ? wave.columns - 2 : wave.columns;
        const unsigned rest = tile - inner * wave.rows;
        const bool is_inner = tile < inner * wave.rows;
        const unsigned column =
            is_inner ? tile % inner + wave.parts_ends : (rest < wave.rows ? 0 : inner + 1);
        const unsigned row = is_inner ? tile / inner : rest % wave.rows;
#pragma unroll
        for (int step = 0; step < depth; ++step)
            seats_[step] = seat_for(step, Int(column) * (width - 2 * rim), Int(row) * (height - 2 * rim));

        const Int first = wave.first_plane + Int(item / wave.tiles) * wave.length;
        turns_ = min(Int(wave.length), wave.end_plane - first) + 2 * rim;
        first_needed_ = is_needed(plane_axis, first - rim, rim) ? 0 : rim - first;
        end_needed_ = is_needed(plane_axis, first - rim + turns_ - 1, rim) ? turns_ : planes() + rim - first;
        next_plane_ = wrapped(first - rim, planes());
        next_flag_ = flag_of(next_plane_);

        // At home, each population lies in its own cell, and the launch has exchanged opposite columns.
        const Surroundings<Site> around = visitor(0, 0, 0).around;
        across_ = settled(slots[cell_slot::blocks_all] != 0 ? 0 : ~Site(0));
        reach_.x = {settled(around.x.down & across_), settled(around.x.up & across_), 0, 0,
                    around.x.mirrors & unsigned(across_)};
        reach_.y = {settled(around.y.down & across_), settled(around.y.up & across_), 0, 0,
                    around.y.mirrors & unsigned(across_)};
    }

    /// `stride` slots lie between the parameters of two steps.
    __device__ __forceinline__ void run(int stride) {
        Site plane[depth] = {};
        Site fetched_plane = next_plane_;
        Fetched fetched;
        fetch_next(0, fetched);

        // Tiles that drift apart miss each other's rims in L2, and the other part of a sector that both
        // store. With 16 bits, memory is not what they wait for.
        const bool keeps_pace = !is_flat && sizeof(Stored) > 2 && threadIdx.x == blockDim.x - 1;
        Pace pace(global_array<unsigned>(slots_[cell_slot::alarm] + pace_offset));
#pragma unroll 1
        for (; turn_ < turns_; ++turn_) {
            const unsigned oldest = thirds_[2];
            thirds_[2] = thirds_[1], thirds_[1] = thirds_[0], thirds_[0] = oldest;
#pragma unroll
            for (int step = depth - 1; step >= 0; --step)
                plane[step] = step > 0 ? plane[step - 1] : fetched_plane;
            fetched_plane = next_plane_;
            typename Cell::Inputs in;
            unsigned marks = fetched.marks;
#pragma unroll
            for (int link = 0; link < Cell::links; ++link) in.f[link] = fetched.f[link];
            if (Cell::fetches_early) fetch_next(turn_ + 1, fetched);
            if (seats_[0].is_taken) take(0, stride, plane[0], marks, in);
            if (!Cell::fetches_early) fetch_next(turn_ + 1, fetched);
#pragma unroll
            for (int step = 1; step < depth; ++step) {
                const bool is_due = seats_[step].is_taken && turn_ >= 2 * step;
                __syncthreads();
                if (step == 1 && keeps_pace) pace.keep(turn_);
                if (depth > 2) {
                    if (is_due) take(step, stride, plane[step], pull(step, plane[step], in), in);
                } else { // With more steps, another's barrier keeps the next turn from this ring.
                    if (is_due) marks = pull(step, plane[step], in);
                    __syncthreads();
                    if (is_due) take(step, stride, plane[step], marks, in);
                }
            }
        }
        if (keeps_pace) pace.leave(turns_, wave_.length + 2 * rim);
    }

private:
    __device__ __forceinline__ Site planes() const { return slots_[plane_axis]; }

    __device__ __forceinline__ At visitor(int step, Site plane, unsigned flag) const {
        const Site y = is_flat ? plane : seats_[step].y, z = is_flat ? 0 : plane;
        const Site in_plane = settled(seats_[step].y * Site(slots_[0]) + seats_[step].x);
        const Site plane_cells = Site(slots_[0]) * Site(is_flat ? 1 : slots_[1]);
        return {slots_, plane * plane_cells + in_plane, seats_[step].x, y, z, flag};
    }

    __device__ __forceinline__ unsigned flag_of(Site plane) const {
        const At at = visitor(0, plane, 0);
        return Cell::has_flags && seats_[0].is_taken ? at.flags[at.site] : 0;
    }

    /// Starts the loads of a turn's plane. Their addresses depend on its flag, so that is a plane further
    /// ahead.
    __device__ __forceinline__ void fetch_next(unsigned turn, Fetched& fetched) {
        At at = visitor(0, next_plane_, next_flag_);
        next_plane_ = next_plane_ + 1 == planes() ? 0 : next_plane_ + 1;
        next_flag_ = flag_of(next_plane_);
        fetched.marks = idle_mark;
        if (!seats_[0].is_taken || turn < first_needed_ || turn >= end_needed_ || is_solid(at.flag)) return;
        at.find_barriers();
        fetched.marks = at.blocked | (at.meets_rule ? rule_mark : 0) | (at.flag != 0 ? near_mark : 0);
        const AxisSteps<Site> along = is_flat ? at.around.y : at.around.z;
        at.around = reach_;
        (is_flat ? at.around.y : at.around.z) = {along.down & across_, along.up & across_, 0, 0,
                                                 along.mirrors & unsigned(across_)};
        at.blocked &= across_;
        const auto load = [&](unsigned blocked) {
#pragma unroll
            for (int link = 0; link < Cell::links; ++link) {
                const bool stays = (blocked >> link & 1) != 0;
                const Unsigned column = stays ? slots_[Cell::source + Cell::opposite(link)]
                                              : slots_[Cell::source + at.turned(link)];
                fetched.f[Cell::opposite(link)] =
                    fetch(global_array<Stored>(column)[stays ? at.site : at.neighbour(link)]);
            }
        };
        !has_barriers || __all_sync(__activemask(), at.blocked == 0) ? load(0) : load(at.blocked);
    }

    /// Streams from the ring of the step before, and returns the cell's marks.
    __device__ __forceinline__ unsigned pull(int step, Site plane, typename Cell::Inputs& in) const {
        const unsigned address = seats_[step].before;
        const int pitch = width - 2 * (step - 1);
        const unsigned marks = has_barriers ? *left<unsigned>(step - 1, address, Cell::links, 1) : 0;
#pragma unroll
        for (int link = 0; link < Cell::links; ++link)
            in.f[link] = left(step - 1, address, link,
                              1 + ahead(link))[-sideways(link) * pitch - Cell::offset(link).x];
        const At at = visitor(step, plane, 0);
        if ((at.around.x.mirrors | at.around.y.mirrors | at.around.z.mirrors) != 0) {
#pragma unroll
            for (int link = 0; link < Cell::links; ++link) {
                at.if_turned(Cell::opposite(link), [&](unsigned axes) {
                    const auto unless_turned = [&](int axis, int by) {
                        return (axes >> axis & 1) != 0 ? 0 : by;
                    };
                    in.f[link] =
                        left(step - 1, address, Cell::mirrored(link, axes),
                             1 + unless_turned(plane_axis,
                                               ahead(link)))[-unless_turned(1, sideways(link)) * pitch -
                                                             unless_turned(0, Cell::offset(link).x)];
                });
            }
        }
        if ((marks & (rule_mark - 1)) == 0) return marks;
#pragma unroll
        for (int link = 0; link < Cell::links; ++link) {
            if (Cell::opposite(link) != link && (marks >> link & 1) != 0)
                in.f[Cell::opposite(link)] = *left(step - 1, address, link, 1);
        }
        return marks;
    }

    __device__ __forceinline__ void take(int step, int stride, Site plane, unsigned marks,
                                         typename Cell::Inputs& in) const {
        const bool is_last = step + 1 == depth;
        At at = visitor(step, plane, Cell::has_flags && (marks & near_mark) != 0 ? near_solid : 0);
        if (has_barriers && !is_last) *left<unsigned>(step, seats_[step].after, Cell::links, 0) = marks;
        if (has_barriers && (marks & idle_mark) != 0) {
            if (Cell::has_flags && is_last && wave_.clears_solids) Cell::store(slots_, at, {});
            return;
        }
        at.meets_rule = (marks & rule_mark) != 0;
        typename Cell::Outputs out;
        Cell::load(slots_, at, in);
        compute<Cell>(slots_ + step * stride, at, in, out);
        if (is_last) Cell::store(slots_, at, out);
#pragma unroll
        for (int link = 0; link < (is_last ? 0 : Cell::links); ++link)
            *left(step, seats_[step].after, link, 0) = out.f[link];
        raise_alarm<Cell>(slots_, step, at, out);
    }

    const Unsigned* slots_;
    const Wave& wave_;
    Seat seats_[depth];
    unsigned turns_;
    unsigned turn_ = 0;
    unsigned thirds_[3] = {0, 1, 2}; ///< By age, the planes of a ring of three.
    Site across_;                    ///< All ones, or zero if the state is at home.
    Surroundings<Site> reach_;       ///< Of the first step's loads, within a plane.
    unsigned first_needed_;          ///< The turns whose plane is not beyond a face.
    unsigned end_needed_;
    Site next_plane_;
    unsigned next_flag_;
};

#endif

} // namespace kiln

#endif
