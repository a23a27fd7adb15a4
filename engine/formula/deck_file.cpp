#include "formula/deck_file.hpp"

#include <algorithm>
#include <optional>
#include <span>

#include "runtime/read_file.hpp"
#include "runtime/refuse.hpp"

namespace kiln::formula {
namespace {

namespace fs = std::filesystem;

struct Word {
    enum class Kind : std::uint8_t { bare, quoted, equals };

    Kind kind;
    std::string_view text;
    std::size_t line;
};

class Scanner {
public:
    Scanner(std::string_view text, std::string name) : rest_(text), name_(std::move(name)) {}

    /// The words up to the end of a line that is not continued. None are left once the text has ended.
    std::optional<std::vector<Word>> next_line() {
        if (rest_.empty()) return std::nullopt;
        std::vector<Word> words;
        bool continues = false;
        while (!rest_.empty()) {
            const std::size_t line = line_;
            if (const std::size_t blank = blank_at(0)) {
                take(blank);
            } else if (rest_.front() == '#') {
                skip_comment();
            } else if (rest_.front() == '\r' || rest_.front() == '\n') {
                take(rest_.starts_with("\r\n") ? 2 : 1);
                if (!continues) break;
            } else if (rest_.front() == '\\') {
                take(1);
                continues = true;
            } else {
                const auto kind = rest_.front() == '='   ? Word::Kind::equals
                                  : rest_.front() == '"' ? Word::Kind::quoted
                                                         : Word::Kind::bare;
                words.push_back({kind, word(), line});
                continues = false;
            }
        }
        return words;
    }

    [[nodiscard]] std::string place(std::size_t line) const { return fmt::format("{}:{}", name_, line); }

private:
    /// The length of a blank. Editors and pasted text bring byte order marks and no-break spaces.
    [[nodiscard]] std::size_t blank_at(std::size_t offset) const {
        for (const std::string_view blank : {" ", "\t", "\f", "\v", "\u00a0", "\ufeff"}) {
            if (rest_.substr(offset).starts_with(blank)) return blank.size();
        }
        return 0;
    }

    std::string_view take(std::size_t size) {
        const std::string_view taken = rest_.substr(0, size);
        for (std::size_t n = 0; n < taken.size(); ++n)
            line_ += taken[n] == '\n' || (taken[n] == '\r' && !rest_.substr(n).starts_with("\r\n")) ? 1 : 0;
        rest_.remove_prefix(taken.size());
        return taken;
    }

    void skip_comment() {
        const std::string_view comment = take(rest_.find_first_of("\r\n"));
        const std::string_view said =
            comment.substr(std::min(comment.find_first_not_of("# \t"), comment.size()));
        if (said.starts_with("if") && said.find("AMREX_") != std::string_view::npos)
            refuse("{}: '{:.60}' depends on how AMReX was built; keep the lines of one side only",
                   place(line_), comment);
    }

    std::string_view word() {
        if (rest_.front() == '=') return take(1);
        if (rest_.front() == '"') return quoted();
        std::size_t end = 0;
        for (int depth = 0; rest_.front() == '(' && (end == 0 || depth > 0); ++end) {
            if (end == rest_.size())
                refuse("{}: this '(' is never closed; put a formula with blanks in quotes", place(line_));
            depth += rest_[end] == '(' ? 1 : (rest_[end] == ')' ? -1 : 0);
        }
        while (end < rest_.size() &&
               std::string_view("=#\\\r\n").find(rest_[end]) == std::string_view::npos && blank_at(end) == 0)
            ++end;
        return take(end);
    }

    std::string_view quoted() {
        const std::string_view quote = rest_.starts_with(R"(""")") ? R"(""")" : R"(")";
        const std::size_t end = rest_.find(quote, quote.size());
        if (end == std::string_view::npos) refuse("{}: this quote is never closed", place(line_));
        return take(end + quote.size()).substr(quote.size(), end - quote.size());
    }

    std::string_view rest_;
    std::string name_;
    std::size_t line_ = 1;
};

bool is_key(std::string_view word) {
    const std::size_t open = std::min(word.find('('), word.size());
    const auto is_plain = [](unsigned char c) {
        return std::isalnum(c) != 0 || c == '_' || c == '.' || c == '-' || c == '+' || c == '[' || c == ']' ||
               c == ':';
    };
    return open > 0 && std::ranges::all_of(word.substr(0, open), is_plain) &&
           (open == word.size() || word.ends_with(')'));
}

class Reader {
public:
    DeckFile run(const fs::path& path) && {
        directory_ = path.parent_path();
        read(path);
        return std::move(deck_);
    }

private:
    void read(const fs::path& path) {
        const std::string text = read_file(path, max_deck_bytes);
        if (text.find('\0') != std::string::npos)
            refuse("{} is not UTF-8 text; if it is UTF-16, save it as UTF-8", path.string());
        bytes_ += text.size();
        if (bytes_ > max_deck_bytes)
            refuse("with {}, the deck is longer than {} bytes", path.string(), max_deck_bytes);
        deck_.files.push_back(path);
        open_.push_back(path);
        Scanner scanner(text, path);
        std::string prefix;
        while (const auto words = scanner.next_line()) read_line(*words, scanner, prefix);
        open_.pop_back();
    }

    void read_line(std::span<const Word> words, const Scanner& scanner, std::string& prefix) {
        const auto starts_definition = [&](std::size_t n) {
            return n + 1 < words.size() && words[n + 1].kind == Word::Kind::equals;
        };
        if (words.size() == 1 && words[0].text.starts_with('[') && words[0].text.ends_with(']')) {
            prefix = words[0].text.substr(1, words[0].text.size() - 2);
            if (!prefix.empty()) prefix += '.';
            return;
        }
        for (std::size_t n = 0; n < words.size();) {
            const Word& key = words[n];
            DeckValue value{{}, scanner.place(key.line), order_++};
            if (!starts_definition(n) && key.text.find('(') != std::string_view::npos &&
                !key.text.ends_with(')') && is_key(fmt::format("{})", key.text)))
                refuse("{}: the key that starts with '{:.60}' must have no blanks in its argument list",
                       value.place, key.text);
            if (!starts_definition(n))
                refuse("{}: '{:.60}' belongs to no key; a comment starts with '#', and a value goes on to "
                       "the next line after '\\' or within quotes",
                       value.place, key.text);
            ++n;
            while (n < words.size() && words[n].kind == Word::Kind::equals) ++n; // AMReX takes "a = = 1".
            for (; n < words.size() && !starts_definition(n); ++n) value.words.emplace_back(words[n].text);
            if (key.kind != Word::Kind::bare || !is_key(key.text) ||
                (n < words.size() && value.words.empty()))
                refuse(
                    "{}: outside quotes each '=' starts a definition; put a formula that has one in quotes",
                    value.place);
            if (value.words.empty())
                refuse("{}: '{:.60}' has no value; one on the next line needs a '\\' at the end of this one",
                       value.place, key.text);
            define(key.text, prefix, std::move(value));
        }
    }

    void define(std::string_view key, const std::string& prefix, DeckValue value) {
        if (key == "FILE") {
            if (value.words.size() != 1)
                refuse("{}: FILE takes one name; put one with blanks in quotes", value.place);
            include(value.words.front(), value.place);
        } else if (key == "UNSET") {
            for (const std::string& word : value.words) deck_.values.erase(word);
        } else {
            deck_.values.insert_or_assign(prefix + std::string(key), std::move(value));
        }
    }

    /// WarpX looks in the directory where it runs, which is the deck's own or the caller's.
    void include(const std::string& name, const std::string& place) {
        std::error_code error;
        const fs::path path = fs::exists(directory_ / name, error) ? directory_ / name : fs::path(name);
        if (!fs::exists(path, error))
            refuse("{}: there is no file {} to include", place, (directory_ / name).string());
        const auto again = std::ranges::find_if(
            open_, [&](const fs::path& other) { return fs::equivalent(other, path, error); });
        if (again != open_.end()) {
            const std::vector<std::string> cycle(again, open_.end());
            refuse("{}: the includes form a cycle: {} -> {}", place, fmt::join(cycle, " -> "), cycle.front());
        }
        if (open_.size() > max_include_depth || deck_.files.size() > max_deck_files)
            refuse("{}: a deck may include {} files, nested {} deep", place, max_deck_files,
                   max_include_depth);
        read(path);
    }

    DeckFile deck_;
    fs::path directory_;
    std::vector<fs::path> open_;
    std::size_t bytes_ = 0;
    std::size_t order_ = 0;
};

} // namespace

DeckFile read_deck(const fs::path& path) { return Reader().run(path); }

} // namespace kiln::formula
