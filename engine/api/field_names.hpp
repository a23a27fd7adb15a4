#pragma once

#include "field/catalogue.hpp"
#include "formula/translate.hpp"
#include "ir/extents.hpp"

namespace kiln::detail {

/// What a formula reads: a component at an offset, or with no field the site's index along axis `component`.
struct FieldRead {
    std::string field;
    Int component = 0;
    std::vector<Int> offsets; ///< One for each axis, or none.

    auto operator<=>(const FieldRead&) const = default;
};

/// Gives a formula the fields of a catalogue, and the indices i, j, k and l.
class FieldNames final : public formula::Vocabulary {
public:
    /// Read n becomes input `first_input + n`, of this type.
    FieldNames(const field::Catalogue& fields, std::size_t first_input, ir::Type type)
        : fields_(fields), known_(fields.names()), first_input_(first_input), type_(type) {}

    [[nodiscard]] bool has(std::string_view name) const override;
    [[nodiscard]] std::vector<std::string_view> names() const override {
        return {known_.begin(), known_.end()};
    }
    ir::Value meaning(std::string_view name, std::span<const ir::Value> arguments,
                      ir::Builder& builder) override;

    /// A field varies with the indices.
    [[nodiscard]] std::optional<std::string> derivative(std::string_view name,
                                                        std::string_view by) const override {
        return is_index(name) || !is_index(by) ? std::optional<std::string>("") : std::nullopt;
    }

    [[nodiscard]] const std::vector<FieldRead>& reads() const { return reads_; }

private:
    [[nodiscard]] bool is_index(std::string_view name) const {
        return name.size() == 1 && fields_.find(name) == nullptr;
    }

    const field::Catalogue& fields_;
    std::vector<std::string> known_;
    std::size_t first_input_;
    ir::Type type_;
    std::vector<FieldRead> reads_;
    std::map<FieldRead, std::size_t> numbers_;
};

} // namespace kiln::detail
