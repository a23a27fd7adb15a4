#pragma once

#include "cuda/pass_module.hpp"

namespace kiln::cuda {

/// For ir::Pass::Kind::tiles.
class MarchModule final : public PassModule {
public:
    MarchModule(const Driver& driver, const runtime::Backend& backend, const ir::Plan& plan,
                const std::string& code);

    void sweep(std::span<const runtime::Step> steps, Stream stream) const override;

private:
    /// Stores the planes from `first` up to `end`.
    void march(std::vector<ir::Bits>& slots, Int first, Int end, bool clears_solids, Stream stream) const;
    void march_in_place(std::vector<ir::Bits>& slots, Stream stream) const;

    ir::Links links_;
    ir::Slot source_;
    Int element_size_;
    unsigned shared_bytes_;
    Int resident_blocks_;
};

} // namespace kiln::cuda
