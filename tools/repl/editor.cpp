#include "repl/editor.hpp"

#include <algorithm>

#include <unistd.h>

namespace kiln::repl {
namespace {

constexpr int history_entries = 1000;

std::filesystem::path history_path() {
    const char* const state = std::getenv("XDG_STATE_HOME");
    if (state != nullptr && *state != '\0') return std::filesystem::path(state) / "kiln/history";
    const char* const home = std::getenv("HOME");
    return home == nullptr ? "" : std::filesystem::path(home) / ".local/state/kiln/history";
}

} // namespace

Editor::Editor(const Session& session)
    : session_(session), line_(el_init("kiln", stdin, stdout, stderr)), history_(history_init()),
      history_file_(history_path()) {
    HistEvent event{};
    history(history_, &event, H_SETSIZE, history_entries);
    history(history_, &event, H_SETUNIQUE, 1);
    history(history_, &event, H_LOAD, history_file_.c_str());
    el_set(line_, EL_CLIENTDATA, this);
    el_set(line_, EL_EDITOR, "emacs");
    el_set(line_, EL_SIGNAL, 1);
    el_set(line_, EL_PROMPT, prompt);
    el_set(line_, EL_HIST, history, history_);
    el_set(line_, EL_ADDFN, "kiln-complete", "Complete a name", on_tab);
    for (const auto& [key, action] : {std::pair{"^I", "kiln-complete"},
                                      {"^R", "em-inc-search-prev"},
                                      {"^W", "ed-delete-prev-word"},
                                      {"\\e[3~", "ed-delete-next-char"},
                                      {"\\e[1~", "ed-move-to-beg"},
                                      {"\\e[4~", "ed-move-to-end"},
                                      {"\\e[1;5D", "ed-prev-word"},
                                      {"\\e[1;5C", "em-next-word"}})
        el_set(line_, EL_BIND, key, action, nullptr);
    el_source(line_, nullptr);
}

Editor::~Editor() {
    el_end(line_);
    history_end(history_);
}

Editor& Editor::of(EditLine* line) {
    void* self = nullptr;
    el_get(line, EL_CLIENTDATA, &self);
    return *static_cast<Editor*>(self);
}

char* Editor::prompt(EditLine* line) { return of(line).prompt_.data(); }

unsigned char Editor::on_tab(EditLine* line, int /*key*/) try {
    const Session& session = of(line).session_;
    const LineInfo& info = *el_line(line);
    const std::string typed(info.buffer, info.cursor);
    if (cli::trimmed(typed).empty() ||
        (typed.ends_with(' ') && !typed.starts_with(':'))) { // As in pasted text.
        el_insertstr(line, " ");
        return CC_REFRESH;
    }
    const auto [start, words] = complete(session, typed);
    if (words.empty()) return CC_REFRESH_BEEP;
    const std::string common(words.front().begin(), std::ranges::mismatch(words.front(), words.back()).in1);
    if (common.size() > typed.size() - start) {
        el_insertstr(line, common.c_str() + (typed.size() - start));
        return CC_REFRESH;
    }
    if (words.size() > 1) fmt::print("\n{}", cli::in_columns(words, session.screen().columns));
    return words.size() > 1 ? CC_REDISPLAY : CC_REFRESH;
} catch (const std::exception&) { // It must not cross libedit.
    return CC_ERROR;
}

std::optional<std::string> Editor::read(std::string prompt) {
    prompt_ = std::move(prompt);
    int count = 0;
    const char* const text = el_gets(line_, &count);
    return text == nullptr ? std::nullopt : std::optional<std::string>(text);
}

// The file is read again, so that two terminals keep each other's entries. One that cannot be written loses
// only those.
void Editor::remember(const std::string& entry) {
    HistEvent event{};
    History* const shared = history_init();
    history(shared, &event, H_SETSIZE, history_entries);
    history(shared, &event, H_SETUNIQUE, 1);
    history(shared, &event, H_LOAD, history_file_.c_str());
    for (History* const each : {history_, shared}) history(each, &event, H_ENTER, entry.c_str());
    std::error_code ignored;
    std::filesystem::create_directories(history_file_.parent_path(), ignored);
    const std::string partial = fmt::format("{}.{}", history_file_.string(), getpid());
    if (!history_file_.empty() && history(shared, &event, H_SAVE, partial.c_str()) >= 0)
        std::filesystem::rename(partial, history_file_, ignored);
    history_end(shared);
}

} // namespace kiln::repl
