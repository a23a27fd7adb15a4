#include <cstdlib>
#include <cstring>

#include <dlfcn.h>
#include <fmt/format.h>
#include <kiln/error.hpp>
#include <omp.h>

#include "host/cell_module.hpp"
#include "host/host.hpp"
#include "host/loader.hpp"
#include "host/memory.hpp"
#include "host/mover.hpp"
#include "host/traversal.hpp"
#include "host/wavefront.hpp"

namespace kiln::host {
namespace {

using ir::Bits;

void apply_to_lanes(std::int64_t op, std::int64_t type, std::int64_t lanes, Bits* values) {
    const ir::Meaning meaning = meaning_of(static_cast<ir::Op>(op), static_cast<ir::Type>(type));
    for (std::int64_t lane = 0; lane < lanes; ++lane) {
        values[lane] = meaning(values[lane], values[lanes + lane], values[2 * lanes + lane]);
    }
}

class Backend final : public runtime::Backend {
public:
    explicit Backend(const Cpu& cpu) : cpu_(cpu), compiler_(cpu), library_(library_for(cpu)) {}

    [[nodiscard]] std::string description() const override {
        return fmt::format("{}, {} doubles a vector, {} threads, {}", cpu_.name, cpu_.lanes,
                           omp_get_max_threads(), compiler_.identity().value_or(""));
    }
    [[nodiscard]] Memory memory() const override { return Memory::host; }
    [[nodiscard]] const runtime::Compiler& compiler() const override { return compiler_; }

    [[nodiscard]] std::unique_ptr<runtime::Module> load(const ir::Plan& plan,
                                                        const std::string& code) const override {
        std::vector<std::string> names(plan.stages.size());
        for (std::size_t stage = 0; stage < names.size(); ++stage) names[stage] = row_name(stage);
        const Loader::Loaded loaded = loader_.load(code, names);
        std::vector<RowModule::Row> rows;
        rows.reserve(names.size());
        for (void* const symbol : loaded.symbols) {
            rows.emplace_back([row = reinterpret_cast<RowFunction>(symbol), library = library_.data(),
                               owner = loaded.owner](auto... arguments) { row(arguments..., library); });
        }
        if (!plan.is_over_cells()) return std::make_unique<RowModule>(plan, std::move(rows), 1);
        RowsOfCells layout(plan);
        const Int width = cpu_.cell_width(layout.plan.main());
        return std::make_unique<CellModule>(CellCode{std::move(layout), std::move(rows), width}, 1);
    }

    [[nodiscard]] std::unique_ptr<runtime::Module> interpret(const ir::Plan& plan) const override {
        return host::interpret(plan);
    }
    [[nodiscard]] double break_even(int cost) const override {
        return (2e-3 + 8e-6 * cost) / (30e-9 + 2.5e-9 * cost);
    }

    [[nodiscard]] std::vector<ir::Pass> passes_for(const ir::Plan& step, const runtime::Domain& domain,
                                                   bool /*must*/) const override {
        return {{.depth = sweep_depth(step, domain.box)}};
    }
    void sweep(std::span<const runtime::Step> steps, Stream /*stream*/) const override { host::sweep(steps); }

    [[nodiscard]] const runtime::Mover& mover() const override { return mover_; }

    [[nodiscard]] Int free_bytes() const override { return host::free_bytes(); }
    [[nodiscard]] void* allocate(std::size_t bytes) const override { return host::allocate(bytes); }
    void release(void* memory) const noexcept override { std::free(memory); }
    [[nodiscard]] void* borrow(std::size_t bytes, Stream /*stream*/) const override {
        return allocate(bytes);
    }
    void give_back(void* memory, Stream /*stream*/) const noexcept override { release(memory); }

    void copy(void* to, const void* from, std::size_t bytes, Stream /*stream*/) const override {
        std::memmove(to, from, bytes);
    }
    void clear(void* memory, std::size_t bytes) const override { host::clear(memory, bytes); }
    void synchronize(Stream /*stream*/) const override {}

private:
    Cpu cpu_;
    Compiler compiler_;
    std::vector<const void*> library_;
    Loader loader_;
    Mover mover_;
};

} // namespace

std::vector<const void*> library_for(const Cpu& cpu) {
    std::vector<const void*> library{reinterpret_cast<const void*>(ApplyToLanes{apply_to_lanes})};
    for (const ir::OpInfo& row : ir::all_ops().subspan(1)) {
        const void*& entry = library.emplace_back();
        if (row.vector.stem.empty() || !cpu.has_fma()) continue;
        const std::string name = fmt::format("Sleef_finz_{}d{}_{}{}", row.vector.stem, cpu.lanes,
                                             row.vector.accuracy, cpu.lanes == 8 ? "avx512f" : "avx2");
        entry = dlsym(RTLD_DEFAULT, name.c_str());
        if (entry == nullptr)
            throw Error(Error::Kind::unavailable, fmt::format("the installed SLEEF lacks {}", name));
    }
    return library;
}

std::unique_ptr<runtime::Backend> make_backend(const Cpu& cpu) { return std::make_unique<Backend>(cpu); }

} // namespace kiln::host
