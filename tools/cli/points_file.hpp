#pragma once

#include <string>

#include "cli/column.hpp"

namespace kiln::cli {

/// A CSV file with a point on each row, under a row of column names. docs/command-line.md has its rules.
class PointsFile {
public:
    /// The words of `formula` tell the row of names from titles. If it is empty, the numbers below do.
    PointsFile(std::string path, std::string_view formula);

    /// The names as they stand in the file, which need not be names of the language.
    [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
    /// Those of the columns that hold any number.
    [[nodiscard]] std::vector<std::string> names_of_numbers() const;
    [[nodiscard]] std::size_t header_line() const { return header_line_; }

    struct Points {
        std::int64_t count = 0;
        std::vector<Column> columns;
    };
    /// Only these columns have to hold numbers.
    [[nodiscard]] Points read(const std::vector<std::string>& wanted, bool integer) const;

private:
    [[nodiscard]] bool has_decimal_commas(const std::vector<std::size_t>& places) const;

    std::string path_;
    std::string text_;
    char delimiter_ = ',';
    std::size_t header_line_ = 0;
    std::vector<std::string> names_;
};

} // namespace kiln::cli
