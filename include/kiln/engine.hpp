#pragma once

#include <atomic>
#include <functional>

#include <kiln/buffer.hpp>
#include <kiln/cache.hpp>
#include <kiln/field.hpp>
#include <kiln/formula.hpp>
#include <kiln/permutation.hpp>

namespace kiln {

namespace detail {
class LatticeState;
}

enum class Backend : std::uint8_t {
    automatic, ///< The GPU if there is one and NVRTC is installed, else the host.
    cuda,      ///< An Error where there is no GPU.
    host,
};

enum class Mode : std::uint8_t {
    automatic, ///< Interprets small one-off work, and compiles a formula once that pays. The bits are the
               ///< same.
    jit,
    interpret, ///< The reference evaluator, on the host, with the same bits as the host's kernels.
};

struct EngineOptions {
    Backend backend = Backend::automatic;
    Mode mode = Mode::automatic;
    /// Kiln works in this GPU's primary context, as the CUDA runtime does. If unset, it works in the calling
    /// thread's current context, which must then outlive it unless it is a primary one, or else on GPU 0.
    std::optional<int> device = {};
    CacheOptions cache = CacheOptions::from_environment();
    /// Told of trouble that changes no result, such as a cache that cannot be written. Any thread may call
    /// it.
    std::function<void(std::string_view)> on_warning = {};
    /// While this flag is set, a formula's calls over many points stop early and throw. A signal handler may
    /// set it. It must outlive the engine's formulas.
    const std::atomic<bool>* interrupt = nullptr;
};

struct Statistics {
    std::int64_t compiled = 0;
    std::int64_t cache_hits = 0; ///< Kernels that were found in memory or on disk.
    double compiler_seconds = 0; ///< Spent inside NVRTC or LLVM.
    double loading_seconds = 0;  ///< Spent to find, compile and load kernels.
};

/// Owns a back end and its kernel cache. Copies share them, and any number of threads may use them.
class KILN_API Engine {
public:
    Engine() : Engine(EngineOptions{}) {}
    explicit Engine(const EngineOptions& options);

    /// Parses and checks `text`. Kernels are compiled when first needed.
    [[nodiscard]] Formula formula(std::string_view text, const std::vector<std::string>& variables = {},
                                  const std::vector<Constant>& constants = {},
                                  const FormulaOptions& options = {}) const;

    /// The same in 64-bit integers, where overflow and division by zero are errors.
    [[nodiscard]] IntegerFormula integer_formula(std::string_view text,
                                                 const std::vector<std::string>& variables = {},
                                                 const std::vector<Constant>& constants = {},
                                                 const FormulaOptions& options = {}) const;

    /// Its elements are not initialised.
    template <Storable T> [[nodiscard]] Buffer<T> allocate(std::int64_t size) const {
        return Buffer<T>(std::make_unique<detail::Allocation>(state_, size, sizeof(T)));
    }

    template <std::ranges::contiguous_range Range> [[nodiscard]] auto upload(const Range& values) const {
        auto buffer = allocate<std::ranges::range_value_t<Range>>(std::ranges::ssize(values));
        buffer.upload(values);
        return buffer;
    }

    /// A field of zeros, in the engine's memory unless the host's is asked for.
    template <FieldValue T>
    [[nodiscard]] Field field(std::string name, FieldShape shape, std::optional<Memory> memory = {}) const {
        return field(std::move(name), std::move(shape), element_of<T>, memory);
    }
    [[nodiscard]] Field field(std::string name, FieldShape shape, Element element,
                              std::optional<Memory> memory = {}) const;

    /// Between host and device, the fields must agree in type and layout. It follows the work in `stream`,
    /// and waits. Padding is not copied.
    void copy(const Field& source, const Field& target, Stream stream = {}) const;

    /// From any layout to any other within one memory, and between float and double. Nothing outside `sites`
    /// is read or written, and nothing at all if it throws. On a GPU it returns once the work is queued in
    /// `stream`.
    void convert(const Field& source, const Field& target, const Sites& sites = {}, Stream stream = {}) const;

    /// Checks the tables and the records, and encodes them for this engine. Targets must not overlap, except
    /// that records that accumulate may share one exactly.
    [[nodiscard]] Permutation permutation(Permute kind, const PermutationTables& tables,
                                          List<PermutationRecord> records) const;

    /// Waits for the work in `stream`.
    void synchronize(Stream stream = {}) const;

    [[nodiscard]] Backend backend() const;           ///< Never `automatic`.
    [[nodiscard]] std::optional<int> device() const; ///< The GPU's number, or nothing on the host.
    [[nodiscard]] std::string description() const;   ///< The processor and the compiler, for people.
    [[nodiscard]] Statistics statistics() const;

private:
    friend class Registry;
    friend class detail::KernelState;
    friend class detail::LatticeState;

    std::shared_ptr<detail::EngineState> state_;
};

KILN_API std::string_view version();

} // namespace kiln
