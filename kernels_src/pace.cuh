// Keeps the blocks of a launch in step, for the sake of the cache. No result depends on it.
#ifndef KILN_PACE_CUH
#define KILN_PACE_CUH

namespace kiln {

/// One thread of each block counts its turns in a word, which is zero before and after the launch, and waits
/// while it is half a turn ahead of the mean. A slow block therefore holds up no other.
class Pace {
public:
    __device__ __forceinline__ explicit Pace(unsigned* word) : word_(word) {}

    __device__ __forceinline__ void keep(unsigned turn) {
        // If the wait is long, the other blocks may not be running, and it never waits again.
        for (int polls = 0; seen_ + gridDim.x / 2 < turn * gridDim.x; ++polls)
            seen_ = polls < patience ? look() : never;
        atomicAdd(word_, 1);
        if (seen_ != never) seen_ = look(); // It has arrived by the next turn.
    }

    /// It has had `turns`, and no block has more than `most`.
    __device__ __forceinline__ void leave(unsigned turns, unsigned most) const {
        const unsigned rest = most + 1 - turns;
        if (atomicAdd(word_, rest) + rest == (most + 1) * gridDim.x) atomicExch(word_, 0);
    }

private:
    static constexpr int patience = 64;
    static constexpr unsigned never = 1U << 31;

    __device__ __forceinline__ unsigned look() const { return *static_cast<volatile unsigned*>(word_); }

    unsigned* word_;
    unsigned seen_ = 0;
};

} // namespace kiln

#endif
