#pragma once

#include <nlohmann/json.hpp>

#include "bench/process.hpp"
#include "support.hpp"

namespace kiln::test {

using nlohmann::json;
using Words = std::vector<std::string>;

struct Outcome {
    int status;
    std::string out;
    std::string err;
};

class Shell {
public:
    [[nodiscard]] std::string path(const std::string& name) const { return directory_.path() / name; }

    [[nodiscard]] std::string file(const std::string& name, std::string_view text) const {
        write_text(path(name), text);
        return path(name);
    }

    static std::string program() {
        const char* const given = std::getenv("KILN_COMMAND");
        return given != nullptr ? given : KILN_DEFAULT_COMMAND;
    }

    [[nodiscard]] Outcome run(const Words& arguments, const Words& environment = {}) const {
        Words command{"env", "KILN_CACHE_DIR=" + path("cache")};
        command.insert(command.end(), environment.begin(), environment.end());
        command.push_back(program());
        command.insert(command.end(), arguments.begin(), arguments.end());
        const TemporaryDirectory streams;
        const int status = run_process(command, streams.path() / "out", streams.path() / "err");
        return {status, read_text(streams.path() / "out"), read_text(streams.path() / "err")};
    }

    [[nodiscard]] Outcome eval(Words arguments, const Words& environment = {}) const {
        arguments.insert(arguments.begin(),
                         {"eval", "--backend", on_gpu() ? "cuda" : "host", "--mode", "jit"});
        return run(arguments, environment);
    }

    /// The output of a command that must succeed in silence.
    [[nodiscard]] std::string values(const Words& arguments) const {
        const Outcome outcome = eval(arguments);
        CHECK(outcome.status == 0);
        CHECK(outcome.err == "");
        return outcome.out;
    }

    /// The message of a command that must fail as the user's mistake.
    [[nodiscard]] std::string mistake(const Words& arguments) const {
        const Outcome outcome = eval(arguments);
        CHECK(outcome.status == 2);
        CHECK(outcome.out == "");
        return outcome.err;
    }

    [[nodiscard]] json stats(Words arguments, const Words& environment = {}) const {
        arguments.insert(arguments.end(), {"--stats", path("stats.json")});
        CHECK(eval(arguments, environment).status == 0);
        return json::parse(read_text(path("stats.json")));
    }

private:
    TemporaryDirectory directory_;
};

} // namespace kiln::test
