#pragma once

#include "cuda/loaded_code.hpp"

namespace kiln::cuda {

/// Launches a plan whose kernel takes several steps.
class PassModule : public runtime::Module {
public:
    [[nodiscard]] Unsigned launch(const runtime::Launch& launch) const final;

    virtual void sweep(std::span<const runtime::Step> steps, Stream stream) const = 0;

protected:
    PassModule(const Driver& driver, const runtime::Backend& backend, const ir::Plan& plan,
               const std::string& code);

    [[nodiscard]] std::vector<ir::Bits> slots_of(std::span<const runtime::Step> steps) const;

    const Driver& driver_;
    LoadedCode code_;
    CUfunction function_;
    Int cores_;

private:
    ir::Slot first_parameter_;
    Int slot_count_;
};

/// For ir::Pass::Kind::resident.
class ResidentModule final : public PassModule {
public:
    ResidentModule(const Driver& driver, const runtime::Backend& backend, const ir::Plan& plan,
                   const std::string& code);

    void sweep(std::span<const runtime::Step> steps, Stream stream) const override;

private:
    Int most_threads_; ///< In a block.
};

} // namespace kiln::cuda
