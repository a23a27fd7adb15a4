#pragma once

#include "cuda/precompiled.hpp"
#include "runtime/backend.hpp"
#include "runtime/mover.hpp"

namespace kiln::cuda {

class Mover final : public runtime::Mover {
public:
    Mover(const Driver& driver, const runtime::Backend& backend)
        : driver_(driver), backend_(backend), kernels_(std::make_unique<Precompiled>(driver)) {}
    ~Mover() override;
    Mover(const Mover&) = delete;
    Mover& operator=(const Mover&) = delete;

    void convert(const Field& source, const Field& target, std::span<const runtime::SiteRun> runs,
                 Stream stream) const override;
    [[nodiscard]] std::unique_ptr<runtime::Permuter>
    plan(const runtime::PermutationBatch& batch) const override;
    void write_words(std::span<const WordWrite> writes, Stream stream) const override;

    [[nodiscard]] const Precompiled& kernels() const { return *kernels_; }

private:
    const Driver& driver_;
    const runtime::Backend& backend_;
    std::unique_ptr<Precompiled> kernels_;
};

} // namespace kiln::cuda
