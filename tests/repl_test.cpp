// The REPL and the commands for decks, run as a user would.
#include <sstream>

#include "bench/terminal.hpp"
#include "shell.hpp"

namespace kiln::test {
namespace {

struct Repl : Shell {
    /// Piped into `kiln`, in the fixture's directory.
    [[nodiscard]] Outcome script(const std::string& lines, const Words& environment = {}) const {
        Words command{"env", "-C", path(""), "KILN_CACHE_DIR=" + path("cache")};
        command.insert(command.end(), environment.begin(), environment.end());
        command.insert(command.end(), {"sh", "-c", R"(cat "$1" | "$0")", program(), file("script", lines)});
        const int status = run_process(command, path("out"), path("err"));
        return {status, read_text(path("out")), read_text(path("err"))};
    }

    /// What the last lines print, after the first.
    [[nodiscard]] std::string answer(const std::string& first, const std::string& last) const {
        const Outcome outcome =
            script(fmt::format(":backend {}\n{}\n123456\n{}", on_gpu() ? "cuda" : "host", first, last));
        CHECK(outcome.err == "");
        CHECK(outcome.status == 0);
        return outcome.out.substr(std::min(outcome.out.find("123456\n") + 7, outcome.out.size()));
    }

    [[nodiscard]] std::string refusal(const std::string& lines) const {
        const Outcome outcome = script(lines);
        CHECK(outcome.status == 2);
        return outcome.err;
    }

    [[nodiscard]] Words on_terminal() const {
        return {"env",
                "-u",
                "NO_COLOR",
                "-C",
                path(""),
                "KILN_CACHE_DIR=" + path("cache"),
                "XDG_STATE_HOME=" + path("state"),
                "TERM=xterm",
                program()};
    }

    std::string deck = source_directory() / "examples/laser.inputs";
};

std::string npy(const std::string& type, const char* fortran, const std::string& shape,
                std::string_view data) {
    const std::string header =
        fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': {}, }}\n", type, fortran, shape);
    return fmt::format("\x93NUMPY\1{0}{1}{0}{2}{3}", '\0', static_cast<char>(header.size()), header, data);
}

template <class T> std::string bytes_of(std::array<T, 6> values, bool is_big = false) {
    std::string bytes(reinterpret_cast<const char*>(values.data()), sizeof values);
    for (auto at = bytes.begin(); is_big && at != bytes.end(); at += sizeof(T))
        std::reverse(at, at + sizeof(T));
    return bytes;
}

} // namespace

TEST_SUITE_BEGIN("command");

TEST_CASE_FIXTURE(Repl, "the transcripts of the docs are what the REPL prints") {
    std::filesystem::create_directory_symlink(source_directory() / "examples", path("examples"));
    for (const char* const page : {"docs/repl.md", "docs/decks.md"}) {
        std::istringstream lines(read_text(source_directory() / page));
        std::string typed;
        std::string expected;
        bool is_transcript = false;
        for (std::string line; std::getline(lines, line);) {
            const bool is_typed = line.starts_with("kiln> ") || line.starts_with("  ... ");
            is_transcript = line.starts_with("kiln> ") || (is_transcript && line != "```");
            if (is_transcript) (is_typed ? typed : expected) += line.substr(is_typed ? 6 : 0) + "\n";
        }
        const Outcome outcome = script(typed);
        CHECK(outcome.err == "");
        CHECK(outcome.out == expected);
        CHECK(expected.size() > 200);
    }
}

TEST_CASE_FIXTURE(Repl, "definitions follow each other") {
    const std::string start =
        "a = 2; n = 3\nx = 0:a:n\nf(u) = a*u # Twice.\ng = f(x) +\n  1\ntotal = sum(g)\ny = 1:2:2";
    CHECK(answer(start, "total\na = 4\ntotal\nn = 5\ntotal\n:undo\ntotal") == "9\n27\n45\nn = 3\n27\n");
    CHECK(answer(start, ":print g*y") == "# x y value\n0 1 1\n1 1 3\n2 1 5\n0 2 2\n1 2 6\n2 2 10\n");
    CHECK(answer(start, "g/max(g) at a = 1\na") == "x = 0: 0.5\nx = 0.5: 0.75\nx = 1: 1\n2\n");
    CHECK(answer(start, "diff(g/max(g), x) at x = 0\nmin(max(g, 2))") == "0.4\n2\n");
    CHECK(answer(start, "g/total at x = 1\nm = sum(g*y at y = 2, a = 1)\nm/y at y = 4") ==
          "0.3333333333333333\nm = 9\n2.25\n");
    CHECK(answer(start, "a = a*2\ng = g*y\na = 0\nx = 0:4:3\ng at x = 2.1, y = 2") ==
          "a = 4\ng: 3 x 2 values over x, y, stored\nx: 3 points from 0 to 4\n18\n");
    CHECK(answer(start, ":precision f32\nmean(x)/3") == "f32\n0.3333333432674408\n");
    CHECK(answer(start, ":unset total, g y\n:list") == "a = 2\nn = 3\nx = 0:a:n\nf(u) = a*u\n");
    CHECK(answer("", "\ufeffb = 1 \\\r\n + 1\r\n\r\n b // two\r\n:quit\r\nnonsense") == "2\n");
}

TEST_CASE_FIXTURE(Repl, "a script stops at its first mistake") {
    const Outcome outcome = script("width = 1\nwidth\n2*(1 +\n widht)\n3");
    CHECK(outcome.status == 2);
    CHECK(outcome.out == "1\n");
    CHECK(outcome.err ==
          "kiln: stdin:3: unknown name 'widht'; did you mean 'width'?\n  2*(1 + widht)\n         ^\n");
    CHECK_HAS(refusal("a = 1\nb = a\na = b"), "cycle: a -> b -> a");
    CHECK_HAS(refusal("a = 1\nx = 0:a:3\na = max(x)"), "cycle: a -> max(x) -> the range of x -> a");
    CHECK_HAS(refusal("f(x) = f(x)"), "cycle: f() -> f()");
    CHECK_HAS(refusal("a = 1,5"), "decimals take a '.'");
    CHECK_HAS(refusal("x = 0:1"), "LOW:HIGH:COUNT");
    CHECK_HAS(refusal("sin = 1"), "built in");
    CHECK_HAS(refusal("(1"), "never closed");
    CHECK_HAS(refusal(":plto 1"), "did you mean 'plot'?");
    CHECK_HAS(refusal(":plot 1"), "single point");
    CHECK_HAS(refusal(":run script"), "more than 16 deep");
    CHECK_HAS(refusal("x = 0:1:3\nn = x\nn = n*2\ndiff(n, x)"), "diff cannot look into");
    CHECK_HAS(refusal("x = 0:1:3\na = 1\ndiff(sum(a*x), a)"), "diff cannot look into");
    CHECK_HAS(refusal("x = 0:1:3\na = 1\nn = a*x\nn = n*2\ndiff(n, a)"), "diff cannot look into");
    CHECK_HAS(refusal("x = 0:1:3\nn = x\nn = n*2\nx = 0:2:3\nn"), "from 0 to 1, which now runs from 0 to 2");
    CHECK_HAS(refusal("x = 0:1:3\nx at X = 0"), "nothing here depends on 'X'");
    CHECK_HAS(refusal("x = 0:1:3\nmax(x) at x = 0"), "max(n at x = 0)");
    CHECK_HAS(refusal("x = 0:1:3\na = 1\ng(a) = sum(a*x)"), "the parameter 'a' would not reach");
    CHECK_HAS(refusal("x = 0:0.1:1"), "LOW:HIGH:COUNT");
    CHECK_HAS(refusal("x = 0:1:3\nn = x\nn = n*2\nx = 0:1:4\nn"),
              "'n' has 3 points along x, which now has 4");
    CHECK_HAS(script(":backend cuda", {"CUDA_VISIBLE_DEVICES="}).err, "stdin:1:");
}

TEST_CASE_FIXTURE(Repl, "a kernel's code and cost") {
    const std::string start = "a = 2\nx = 0:1:100000";
    CHECK_HAS(answer(start, ":ir a*x"), "for each i:");
    CHECK_HAS(answer(start, ":cuda a*x"), "#include \"traversals.cuh\"");
    CHECK_HAS(answer(start, ":llvm a*x"), "fmul");
    CHECK_HAS(answer(start, ":asm a*x"), "mulpd");
    const std::string cost = answer(start, ":time a*x\na = 3\n:time a*x");
    CHECK(cost.find("cache miss: compiled in") < cost.find("cache hit: loaded in"));
    CHECK_HAS(cost, "cache hit");
    CHECK_HAS(cost, "% of the memory's");
    if (on_gpu()) CHECK_HAS(answer(start, ":ptx a*x"), ".target sm_90");
}

TEST_CASE_FIXTURE(Repl, "arrays of any order and type load") {
    using std::array;
    for (const std::string& bytes :
         {npy("<f8", "False", "(2, 3)", bytes_of(array{1., 2., 3., 4., 5., 6.})),
          npy(">f4", "True", "(2, 3)", bytes_of(array{1.F, 4.F, 2.F, 5.F, 3.F, 6.F}, true)),
          npy("<f2", "False", "(2, 3)",
              bytes_of(array<std::uint16_t, 6>{0x3c00, 0x4000, 0x4200, 0x4400, 0x4500, 0x4600})),
          npy(">i2", "False", "(2, 3)", bytes_of(array<std::int16_t, 6>{1, 2, 3, 4, 5, 6}, true)),
          npy("<i8", "True", "(2L, 3L)", bytes_of(array<std::int64_t, 6>{1, 4, 2, 5, 3, 6})),
          npy("|u1", "False", "(2, 3)", "\1\2\3\4\5\6")}) {
        static_cast<void>(file("my data.npy", bytes));
        CHECK(answer(R"(:load "my data.npy")", ":print my_data") ==
              "# i j my_data value\n0 0 1 1\n1 0 2 2\n2 0 3 3\n0 1 4 4\n1 1 5 5\n2 1 6 6\n");
    }
    static_cast<void>(file("bad.npy", npy("<c16", "False", "(1,)", "")));
    CHECK_HAS(refusal(":load bad.npy"), "the type '<c16'");
    static_cast<void>(file("bad.npy", npy("<f8", "False", "(4294967296, 4294967296)", "")));
    CHECK_HAS(refusal(":load bad.npy"), "damaged");
    static_cast<void>(file("bad.npy", npy("<f8", "False", "(100000000000,)", "1234")));
    CHECK_HAS(refusal(":load bad.npy"), "cut short");

    const std::string start =
        "x = 0:1:5\ny = 0:1:4\n:save a.npy x/3 + y\n:save b.csv x/3 + y\n:save c.npy y\n";
    CHECK(answer(start + ":load a.npy\n:load b.csv over x, y\n:load c.npy",
                 "max(abs(a - value) + abs(a - (x/3 + c)) + abs(b.x - x))") == "0\n");
    CHECK_HAS(refusal(start + "x = 0:2:5\n:load b.csv over x, y"),
              "has x = 0.25 in point 1, where the axis has 0.5");
    CHECK_HAS(refusal(start + ":load a.npy over y, x"), "'a' has 5 points along y");
    CHECK_HAS(refusal(start + ":load b.csv\n:save b.csv value"), "b.csv is an input");
}

TEST_CASE_FIXTURE(Repl, "tables load as people save them") {
    for (const char* const text :
         {"t,v\n1,2.5\n3,4\n", "\ufeffResults, run 3\r\n\r\nt;v\r\n1;2,5\r\n\r\n3;4\r\n",
          "Run,42\n label , t , v\na, 1, 2.5\nb, 3, 4", "A title with words\n# t v\n1  2.5\n3  4\n",
          "t\tv\n# a note\n1\t2,5\n3\t4\n", "\"t\",\"v\",\n\"1\",\"2.5\",\n3,4,\n"}) {
        INFO(std::string(text));
        static_cast<void>(file("table.csv", text));
        CHECK(answer(":load table.csv", "sum(t*v)") == "14.5\n");
    }
    static_cast<void>(file("table.csv", "time (s),v\n1,2\n3,n/a\n"));
    CHECK_HAS(refusal(":load table.csv"), "line 3: 'v' is 'n/a'");
    static_cast<void>(file("table.csv", "1,2\n3,4\n"));
    CHECK_HAS(refusal(":load table.csv"), "needs a row of column names");
}

TEST_CASE_FIXTURE(Repl, "plots survive any values") {
    for (const char* const formula : {"0*x", "1e308*x", "1e-320*x", "log(-1 - x^2)", "sin(x)^2 + cos(x)^2",
                                      "1 + 1e-12*x", "1/x", "1.7e308 + 0*x"}) {
        const std::string text = answer(
            "x = -1:1:5001\ny = 1e-9:0:3",
            fmt::format(":plot {0}\n:plot {0} + 0*y\n:plot x vs {0}\n:save a.png {0}\n:save b.png {0} + 0*y",
                        formula));
        CHECK_MESSAGE(std::ranges::count(text, '\n') > 50, formula);
        CHECK_FALSE(contains(text, "\033"));
    }
}

TEST_CASE_FIXTURE(Repl, "on a terminal it edits, completes, remembers and cancels") {
    {
        Terminal terminal(on_terminal());
        const auto press = [&](std::string_view keys) {
            terminal.type(keys);
            terminal.read_until("\n");
            return terminal.read_prompt("kiln> ");
        };
        terminal.read_prompt("kiln> ");
        press("wavelength = 800\n");
        CHECK_HAS(press("wav\t + 1\n"), "801\r\n");
        CHECK_HAS(press("\033[A\x7f"
                        "5\x01"
                        "2*\n"),
                  "1605\r\n");
        CHECK_HAS(press(":hel\t\n"), ":backend");
        terminal.type("sqrt(\n");
        terminal.read_prompt("  ... ");
        CHECK_HAS(press("81)\n"), "9\r\n");
        CHECK_HAS(press("wavelength = 1; wavelength = oops\n"), "unknown name 'oops'");
        terminal.type("wavelength = 2");
        terminal.read_until("= 2");
        press("\x03");
        press("x = 0:1:1e7; y = 0:1:1e7\n");
        CHECK_HAS(press(":plot x*y at y = 1, x = 2\n"), "single point");
        press("u = 0:1:11; v = u\n");
        CHECK_HAS(press(":plot v\n"), "\033[38;");
        CHECK_FALSE(contains(read_text(fmt::format("/proc/{}/maps", terminal.process())), "libcuda"));

        press(fmt::format(":backend {}\n", on_gpu() ? "cuda" : "host"));
        terminal.type("wavelength = 3; 1111*2; sum(log(1 + x*y))\n");
        terminal.read_until("2222");
        usleep(500'000); // So that it is computing. The test also holds if it is not yet.
        terminal.type("\x03");
        terminal.read_until("interrupted");
        terminal.read_prompt("kiln> ");
        CHECK_HAS(press("wavelength + sum(u)\n"), "805.5\r\n");
        terminal.type("\x04");
        CHECK(terminal.wait() == 0);
    }
    Terminal again(on_terminal());
    again.read_prompt("kiln> ");
    again.type("\033[A");
    again.read_until("wavelength + sum(u)");
    again.type("\x15quit\n");
    CHECK(again.wait() == 0);
}

TEST_CASE_FIXTURE(Repl, "eval takes a deck's function") {
    const auto density = [&](Words more) {
        more.insert(more.begin(),
                    {"--deck", deck, "--key", "electrons.density_function", "--at", "x=0", "--at", "y=0"});
        return more;
    };
    const double n0 = std::stod(values({"--deck", deck, "--key", "n0"}));
    CHECK(n0 == doctest::Approx(1.742e25).epsilon(1e-3));
    CHECK(std::stod(values(density({"--at", "z=ramp/2"}))) == doctest::Approx(n0 / 2));
    CHECK(std::stod(values(density({"--const", "wavelength=0.4e-6", "--grid", "z=0:2*ramp:9", "--reduce",
                                    "max"}))) == doctest::Approx(4 * n0));
    CHECK(std::stod(values(density({"--points", file("p.csv", "n0;z\n1;0,5\n")}))) == n0);
    CHECK_HAS(mistake(density({})), "depends on 'z'");
    CHECK_HAS(mistake(density({"--at", "z=0", "--at", "n0=1"})), "--const changes a constant");
    CHECK_HAS(mistake(density({"--const", "wavelenght=1"})), "did you mean 'wavelength'?");
    CHECK_HAS(mistake({"--deck", deck, "--key", "geometry.prob_lo"}), "geometry.prob_lo");
    CHECK_HAS(mistake({"--deck", deck}), "--key");
}

TEST_CASE_FIXTURE(Repl, "a deck's values and domain follow its constants, and give way to the next deck's") {
    static_cast<void>(
        file("other", "my_constants.a = 1\nmy_constants.c = \"q = a; 2*q\"\ne.top = 3*c\ne.h(y) = e.top*y\n"
                      "geometry.prob_lo = 0 0 0\ngeometry.prob_hi = 1 a 1\n"));
    CHECK(answer(":deck " + deck + "\n:deck other", "a = 10\nmax(e.h)") == "600\n");
    CHECK_HAS(answer(":deck " + deck, ":plot laser.field_function"), "averaged away");
}

TEST_CASE_FIXTURE(Repl, "deck lists and checks") {
    const Outcome sound = run({"deck", deck});
    CHECK(sound.status == 0);
    CHECK(sound.err == "");
    CHECK_HAS(sound.out,
              "laser.field_function(X,Y,t)\n  finite over the domain\n2 functions, 0 errors, 0 warnings\n");

    const std::string start = "geometry.dims = RZ\ngeometry.prob_lo = 0 -1\ngeometry.prob_hi = 1 "
                              "0.7\namr.n_cell = 8 8\nstop_time = 1e-8\n";
    const auto check = [&](const std::string& lines) {
        return run({"deck", file("inputs", start + lines), "--backend", on_gpu() ? "cuda" : "host"});
    };
    const Outcome singular = check("a(x,y,z) = 1/z\nb(x,y,z) = sqrt(1.001-x^2-y^2)\nc(x,y,z) = "
                                   "hypot(x,y)\nd(z,t) = sqrt(2-z)*log(5e-9-t)");
    CHECK(singular.status == 0);
    CHECK_HAS(singular.err, "inputs:6: a(x,y,z): 1 of 1 results is not finite");
    CHECK_HAS(singular.err, "1/z is 1/0");
    CHECK_HAS(singular.err, "inputs:8: c(x,y,z): amrex::Parser has no function 'hypot'");
    CHECK_HAS(singular.err, "log(5e-9-t) is log(");
    CHECK_HAS(singular.out, "4 functions, 0 errors, 3 warnings");
    CHECK_HAS(check("f(z) = sqrt(2-z)\nwarpx.do_moving_window = 1\nwarpx.moving_window_dir = "
                    "z\nwarpx.moving_window_v = 1")
                  .err,
              "sqrt(2-z) is sqrt(-");

    const Outcome broken = check("my_constants.p = q\nmy_constants.q = p\na(x) = x*\nb(x) = y\nc(x) = x");
    CHECK(broken.status == 2);
    CHECK_HAS(broken.err, "my_constants.p -> my_constants.q -> my_constants.p");
    CHECK_HAS(broken.err, "inputs:9: b(x): line 1, column 1: unknown name 'y'");
    CHECK_HAS(broken.out, "c(x)\n  finite");
    CHECK(script(":deck inputs\nc(2)").out.ends_with("\n2\n"));
}

TEST_SUITE_END();

} // namespace kiln::test
