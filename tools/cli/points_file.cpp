#include "cli/points_file.hpp"

#include <algorithm>
#include <charconv>
#include <optional>
#include <set>

#include <kiln/formula.hpp>

#include "cli/console.hpp"
#include "cli/csv_rows.hpp"
#include "cli/text.hpp"
#include "runtime/read_file.hpp"

namespace kiln::cli {
namespace {

using Row = CsvRows::Row;

constexpr std::size_t max_lines_above_points = 1000;

template <class T> std::optional<T> parse_whole(std::string_view text) {
    T value{};
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    return error == std::errc() && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

std::optional<Number> parse_cell(std::string_view cell, bool integer, bool decimal_comma) {
    std::string text(trimmed(cell));
    if (text.starts_with('+') && !text.starts_with("+-")) text.erase(0, 1);
    if (decimal_comma && text.find('.') != std::string::npos) return std::nullopt;
    if (decimal_comma) std::ranges::replace(text, ',', '.');
    if (!integer) return parse_whole<double>(text);
    if (const auto whole = parse_whole<std::int64_t>(text)) return whole;
    const auto real = parse_whole<double>(text); // As 3.0 or 1e3, while that is exact.
    if (!real || !(std::fabs(*real) < 0x1p53) || *real != std::trunc(*real)) return std::nullopt;
    return static_cast<std::int64_t>(*real);
}

/// As in 1,234, where the comma could as well group thousands.
bool may_be_grouped(std::string_view cell) {
    const std::string_view digits = trimmed(cell, " \t+-");
    const std::size_t comma = digits.find(',');
    return comma >= 1 && comma <= 3 && digits.size() == comma + 4 && digits.front() != '0';
}

bool is_comment(const Row& row) {
    constexpr std::array spreadsheet_errors{"#N/A",  "#DIV/0!", "#VALUE!", "#REF!",
                                            "#NUM!", "#NAME?",  "#NULL!"};
    return row.cells.front().starts_with('#') &&
           std::ranges::count(spreadsheet_errors, row.cells.front()) == 0;
}

/// Not "#2,5", which could as well be a point with the label "#2".
bool is_clear_comment(const Row& row) {
    return row.cells.front() == "#" || row.cells.front().starts_with("# ");
}

std::string_view name_in(std::string_view cell) {
    return trimmed(cell, " \t#");
} // numpy.savetxt starts with '#'.

std::set<std::string_view> words_of(std::string_view formula) {
    std::set<std::string_view> words;
    for (const auto* at = formula.begin(); at != formula.end();) {
        const auto* const end = std::find_if_not(at, formula.end(), is_in_name);
        if (is_variable_name({at, end})) words.emplace(at, end);
        at = std::find_if(end, formula.end(), is_in_name);
    }
    return words;
}

bool is_number(std::string_view cell) {
    return parse_cell(cell, false, false) || parse_cell(cell, false, true);
}
bool has_number(const Row& row) { return std::ranges::any_of(row.cells, is_number); }

struct Header {
    Row row;
    std::ptrdiff_t mentioned = 0; ///< How many of its cells are words of the formula.
};

/// Of the rows that hold no number, the one with most of the formula's words; or else the last above the
/// first number. A note, which is a comment or has one cell, does not displace a row that is none.
Header find_header(std::string_view text, char delimiter, const std::set<std::string_view>& words) {
    const auto rank = [](const Header& header) {
        const auto filled = std::ssize(header.row.cells) - std::ranges::count(header.row.cells, "");
        return std::tuple(header.mentioned, filled > 1, !is_comment(header.row));
    };
    CsvRows rows(text, delimiter);
    Header best;
    bool met_number = false;
    while (const Row* row = rows.next()) {
        const bool is_point = !is_comment(*row) && has_number(*row);
        if (row->line > max_lines_above_points || (is_point && best.mentioned > 0)) break;
        met_number = met_number || is_point;
        const Header candidate{*row, std::ranges::count_if(row->cells, [&](const std::string& cell) {
                                   return words.contains(name_in(cell));
                               })};
        // Numbers above the names belong to a title, such as "Run,42".
        if (met_number && (is_point || candidate.mentioned == 0)) continue;
        if (best.row.cells.empty() || rank(candidate) >= rank(best)) best = candidate;
    }
    return best;
}

/// Which cells of a row are numbers.
std::vector<bool> pattern_of(const Row& row) {
    std::vector<bool> pattern;
    std::ranges::transform(row.cells, std::back_inserter(pattern), is_number);
    while (!pattern.empty() && !pattern.back()) pattern.pop_back();
    return pattern;
}

/// For want of a formula: the names stand above the first row that has its numbers where a typical row has.
Header guess_header(std::string_view text, char delimiter) {
    std::vector<Row> rows;
    std::vector<std::size_t> points;
    CsvRows reader(text, delimiter);
    for (const Row* row = reader.next(); row != nullptr && row->line <= max_lines_above_points;
         row = reader.next()) {
        if (!is_comment(*row) && has_number(*row)) points.push_back(rows.size());
        rows.push_back(*row);
    }
    if (points.empty()) return {};
    const Row& typical = rows[points[points.size() / 2]];
    const std::vector<bool> pattern = pattern_of(typical);
    const auto filled = [](const Row& row) {
        return std::ranges::count_if(row.cells,
                                     [](const std::string& cell) { return !name_in(cell).empty(); });
    };
    const auto rank = [&](const Row& row) {
        return std::pair(filled(row) == filled(typical), !is_comment(row));
    };
    Header header{{}, std::ranges::count(pattern, true)};
    for (const Row& row : rows) {
        if (!is_comment(row) && pattern_of(row) == pattern && !header.row.cells.empty()) break;
        if (!has_number(row) && filled(row) >= header.mentioned &&
            (header.row.cells.empty() || rank(row) >= rank(header.row)))
            header.row = row;
    }
    return header.row.cells.empty() ? Header() : header;
}

} // namespace

PointsFile::PointsFile(std::string path, std::string_view formula)
    : path_(std::move(path)), text_(read_file(path_)) {
    if (text_.find('\0') != std::string::npos) refuse("{} is not UTF-8 text; save it as CSV in UTF-8", path_);
    replace_all(text_, "\ufeff", "");
    replace_all(text_, "\u00a0", " ");
    replace_all(text_, "\u2212", "-");
    const std::set<std::string_view> words = words_of(formula);
    std::pair<std::ptrdiff_t, std::size_t> best;
    // A guess counts numbers, and a decimal comma cuts one into two.
    for (const char delimiter : std::string_view(formula.empty() ? ";\t, " : ",;\t ")) {
        const Header header =
            formula.empty() ? guess_header(text_, delimiter) : find_header(text_, delimiter, words);
        // Any title has spaces, so they part the columns only if nothing else finds the formula's names.
        const std::pair rank(header.mentioned, header.row.cells.size());
        if (delimiter == ' ' ? best.first > 0 || rank.first == 0 : rank <= best) continue;
        best = rank;
        delimiter_ = delimiter;
        header_line_ = header.row.line;
        names_ = header.row.cells;
    }
    if (delimiter_ == ' ') std::erase(names_, "#");
    if (names_.empty()) refuse("{} needs a row of column names, such as x,y, above its first point", path_);
    for (std::string& name : names_) name = std::string(name_in(name));
}

std::vector<std::string> PointsFile::names_of_numbers() const {
    std::vector<bool> has_numbers(names_.size());
    CsvRows rows(text_, delimiter_);
    for (const Row* row = rows.next(); row != nullptr && std::ranges::count(has_numbers, false) > 0;
         row = rows.next()) {
        if (row->line <= header_line_ || is_comment(*row)) continue;
        for (std::size_t n = 0; n < std::min(names_.size(), row->cells.size()); ++n)
            has_numbers[n] = has_numbers[n] || is_number(row->cells[n]);
    }
    std::vector<std::string> found;
    for (std::size_t n = 0; n < names_.size(); ++n) {
        if (has_numbers[n] && !names_[n].empty()) found.push_back(names_[n]);
    }
    return found;
}

bool PointsFile::has_decimal_commas(const std::vector<std::size_t>& places) const {
    if (delimiter_ == ',') return false;
    CsvRows rows(text_, delimiter_);
    while (const Row* row = rows.next()) {
        for (const std::size_t place : places) {
            if (row->line <= header_line_ || place >= row->cells.size()) continue;
            const std::string& cell = row->cells[place];
            if (cell.find(',') != std::string::npos && !may_be_grouped(cell) && parse_cell(cell, false, true))
                return true;
        }
    }
    return false;
}

PointsFile::Points PointsFile::read(const std::vector<std::string>& wanted, bool integer) const {
    std::vector<std::size_t> places;
    for (const std::string& name : wanted) {
        if (std::ranges::count(names_, name) > 1)
            refuse("{}, line {}: two columns are named '{}'", path_, header_line_, name);
        places.push_back(std::ranges::find(names_, name) - names_.begin());
    }
    const bool decimal_comma = has_decimal_commas(places);
    Points points{0, std::vector<Column>(wanted.size(), Column{{}, integer})};
    CsvRows rows(text_, delimiter_);
    while (const Row* row = rows.next()) {
        if (row->line <= header_line_) continue;
        if (is_comment(*row)) {
            if (is_clear_comment(*row) || !has_number(*row)) continue;
            refuse("{}, line {}: this could be a comment or a point; put a space after the '#', or remove it",
                   path_, row->line);
        }
        const auto beyond = std::span(row->cells).subspan(std::min(names_.size(), row->cells.size()));
        if (!std::ranges::all_of(beyond, &std::string::empty)) {
            refuse("{}, line {}: {} cells under {} names{}", path_, row->line, row->cells.size(),
                   names_.size(), delimiter_ == ',' ? "; numbers take a decimal point and no commas" : "");
        }
        for (std::size_t n = 0; n < places.size(); ++n) {
            const std::string_view cell =
                places[n] < row->cells.size() ? row->cells[places[n]] : std::string_view();
            if (cell.empty()) refuse("{}, line {}: there is no value for '{}'", path_, row->line, wanted[n]);
            const auto number = parse_cell(cell, integer, decimal_comma);
            if (!number) {
                refuse("{}, line {}: '{}' is '{:.40}', which is not {}; write it as {}", path_, row->line,
                       wanted[n], cell,
                       may_be_grouped(cell)
                           ? "clear"
                           : (integer ? "a 64-bit integer" : "a number that a double can hold"),
                       integer ? "1234" : (decimal_comma ? "1234,5 like the others" : "1234.5"));
            }
            points.columns[n].push_back(*number);
        }
        ++points.count;
    }
    if (rows.unclosed_quote() > 0)
        refuse("{}, line {}: a quote is never closed", path_, rows.unclosed_quote());
    if (points.count == 0) refuse("{} has no points under the names on line {}", path_, header_line_);
    return points;
}

} // namespace kiln::cli
