#pragma once

#include <map>
#include <mutex>

#include "api/app_functions.hpp"
#include "api/variant.hpp"
#include "formula/translate.hpp"
#include "ir/encode.hpp"
#include "ir/function.hpp"

namespace kiln::detail {

/// The part of a formula that its copies share: its program, and the kernels made of it so far. Thread-safe.
///
/// The program's inputs are the variables, then the constants, and then the vocabulary's.
class Definition {
public:
    Definition(std::shared_ptr<EngineState> engine, std::string_view text, std::vector<std::string> variables,
               const std::vector<Constant>& constants, FormulaOptions options, bool integer,
               formula::Vocabulary* vocabulary = nullptr);

    static ir::Type type_for(const FormulaOptions& options, bool integer);

    [[nodiscard]] const runtime::Backend& backend() const { return *engine_->backend; }
    [[nodiscard]] runtime::ModuleStore& modules() const { return engine_->modules; }
    [[nodiscard]] std::string_view text() const { return text_; }
    [[nodiscard]] ir::Type type() const { return type_; }
    [[nodiscard]] bool fast_math() const { return options_.fast_math; }
    [[nodiscard]] const formula::Translation& translation() const { return translation_; }
    /// The order of a sum follows from the code, so a sum takes frozen constants as arguments all the same.
    [[nodiscard]] const ir::Program& program_for(Fold fold) const {
        return fold == Fold::sum ? translation_.program : frozen_;
    }
    [[nodiscard]] const ir::Evaluator& evaluator() const { return evaluator_; }

    [[nodiscard]] const std::vector<std::string>& variables() const { return variables_; }
    [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
    [[nodiscard]] std::size_t input_count() const { return names_.size(); }
    [[nodiscard]] std::size_t output_count() const { return translation_.result_count; }
    [[nodiscard]] bool uses(std::size_t input) const { return input < used_.size() && used_[input]; }

    [[nodiscard]] bool has_constant(std::string_view name) const;
    /// The place among the constants of one that may be changed. Throws if there is none by this name.
    [[nodiscard]] std::size_t settable_constant(std::string_view name) const;

    /// The program with these constants, given by their places, compiled in.
    [[nodiscard]] ir::Program with_constants(const std::map<std::size_t, ir::Bits>& values) const;

    /// The code for this kind of call, which is bound the first time.
    [[nodiscard]] const Variant& variant_for(const Call& call, int rank) const;
    [[nodiscard]] const Variant& variant_for(std::string signature,
                                             const std::function<Binding()>& bind) const;

    // These throw an Error that names the argument. Arrays are numbered by the inputs and then the outputs.
    void check_counts(std::size_t inputs, std::size_t outputs) const;
    void check_element(std::size_t array, Element element) const;
    [[nodiscard]] std::string label(std::size_t array) const;

    [[nodiscard]] bool calls_app() const { return calls_app_; }
    void require_no_calls() const;
    /// With these constants and the variables in its frame. An integer formula's last output is its failure.
    [[nodiscard]] ir::Encoding encode(std::span<const ir::Bits> constants) const;
    /// With the addresses that the app's functions have there.
    [[nodiscard]] std::vector<bytecode::Instruction> linked(const ir::Encoding& encoding,
                                                            Memory memory) const;

    [[nodiscard]] ir::Function function(ir::Target target) const;
    void fill_parameters(const ir::Function& function, std::span<const ir::Bits> constants,
                         ir::Bits* slots) const;

    /// Throws the Error for a failure's cause. `where` ends the sentence.
    [[noreturn]] void fail(Int cause, std::string_view where) const;

private:
    [[nodiscard]] std::size_t constant_place(std::string_view name) const;

    [[nodiscard]] ir::Program freeze(const std::vector<Constant>& constants) const;

    std::shared_ptr<EngineState> engine_;
    std::string text_;
    FormulaOptions options_;
    ir::Type type_;
    std::vector<std::string> variables_;
    std::vector<std::string> names_;
    AppFunctions functions_;
    formula::Translation translation_;
    bool calls_app_;
    std::vector<bool> used_;
    ir::Program frozen_;
    ir::Evaluator evaluator_;

    mutable std::mutex mutex_;
    mutable std::map<std::string, Variant> variants_;
};

} // namespace kiln::detail
