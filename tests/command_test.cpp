// The kiln command, run as a user would.
#include <algorithm>
#include <cstring>
#include <sstream>
#include <thread>

#include <png.h>

#include "shell.hpp"

namespace kiln::test {

TEST_SUITE_BEGIN("command");

TEST_CASE_FIXTURE(Shell, "eval prints values that read back exactly") {
    CHECK(values({"a*x", "--const", "a=0.1", "--at", "x=3"}) == "0.30000000000000004\n");
    CHECK(values({"-3^2"}) == "-9\n");
    CHECK(values({"--at", "h=-2", "-h*2"}) == "4\n");
    CHECK(values({"x+10*y+t", "--grid", "x=0:1:2", "--grid", "y=0:2*a:2", "--const", "a=1/2", "--at",
                  "t=100"}) == "100\n101\n110\n111\n");
    CHECK(values({"[x,-x]", "--grid", "x=1:4:4", "--reduce", "mean"}) == "2.5 -2.5\n");
    CHECK(values({"--integer", "n+1", "--at", "n=9007199254740992"}) == "9007199254740993\n");
    CHECK(values({"--file", file("f.txt", "\ufeffa = 2; // two\r\na*3\r\n")}) == "6\n");
}

TEST_CASE_FIXTURE(Shell, "results that are not finite are counted and located") {
    const Outcome outcome = eval({"1/sqrt(x^2+y^2)+log(x+0.5)", "--grid", "x=1:-1:3", "--grid", "y=0:0:1"});
    CHECK(outcome.status == 0);
    CHECK(outcome.out.ends_with("\ninf\nnan\n"));
    CHECK(outcome.err.starts_with(
        "kiln: 2 of 3 results are not finite (NaN or infinite); the first is at point 1 (x = 0, y = 0)\n"
        "line 1, column 2: 1/sqrt(x^2+y^2) is 1/0, which is infinite\n"));
    CHECK_HAS(eval({"1/x", "--grid", "x=-1:1:5", "--reduce", "min"}).err,
              "1 of 5 results is not finite (NaN or infinite); the first is at point 2 (x = 0)");
}

TEST_CASE_FIXTURE(Shell, "mistakes exit with 2") {
    CHECK_HAS(mistake({"2+a"}), "unknown name 'a'\n  2+a\n    ^");
    CHECK_HAS(mistake({"--integer", "6/n", "--grid", "n=-1:1:3"}), "division by zero at point 1 (n = 0)");
    CHECK_HAS(mistake({"x", "--grid", "x=0:1"}), "x=LOW:HIGH:COUNT");
    CHECK_HAS(mistake({"x", "--grid", "x=0:1:0.1"}), "number of points");
    CHECK_HAS(mistake({"x", "--at", "x=1,5"}), "in --at x=1,5, line 1, column 2");
    CHECK_HAS(mistake({"x", "--grid", "x=0:1:1e14"}), "cannot allocate");
    CHECK_HAS(mistake({"1", "--out", path("a.txt")}), ".npy, .csv or .png");
    CHECK_HAS(mistake({"1", "--out", path("no/a.npy")}), "No such file");
    CHECK_HAS(mistake({"1", "--out", path("a.png")}), "one or two axes");
    CHECK_HAS(mistake({"1", "--reduce", "median"}), "median");
    CHECK_HAS(mistake({}), "formula");
    const Outcome no_gpu = run({"eval", "1", "--backend", "cuda"}, {"CUDA_VISIBLE_DEVICES="});
    CHECK(no_gpu.status == 2);
    CHECK(no_gpu.out == "");
    CHECK(run({"eval", "1"}, {"CUDA_VISIBLE_DEVICES="}).out == "1\n");
}

TEST_CASE_FIXTURE(Shell, "a failure leaves files as they were") {
    const std::string old = file("old.csv", "x\n0\n");
    CHECK_HAS(mistake({"--integer", "1/0", "--out", old}), "division by zero");
    CHECK_HAS(mistake({"x", "--points", old, "--out", old}), "is an input");
    CHECK(read_text(old) == "x\n0\n");
    CHECK(std::distance(std::filesystem::directory_iterator(path("")), {}) == 2); // With the cache.
}

TEST_CASE_FIXTURE(Shell, "points files, as people save them") {
    for (const char* text :
         {"x,y\n1.5,2\n-3,4e1\n", "\ufeffx,y\r\n1.5,2\r\n-3,40", "x,y\r1.5,2\r-3,40\r",
          "Run,42\nx,y\n1.5,2\n# 7,8\n-3,40\n", "# x y\n1.5  2\n -3 40\n", "x and y\nx,y\n1.5,2\n-3,40\n",
          "y;x;\n2;1,5;\n;;\n40;-3;\n", "sep=;\nx;y\n1.5;2\n-3;40\n",
          "Run 7\n\n x\t y\tnote\n+1.5\t2\ta, b\n\u22123\t40\t\n", "# x,y\n1.5, 2\n# more\n-3, 40\n",
          ",\"x\",y,max,a b\n0,\"1.5\",2,,\"two\nlines\"\n1,-3,40,,\n"}) {
        INFO(std::string(text));
        CHECK(values({"x*y", "--points", file("p.csv", text)}) == "3\n-120\n");
    }
    CHECK(values({"1", "--points", path("p.csv"), "--reduce", "sum"}) == "2\n");
    const std::vector<std::pair<std::string, std::string>> bad{
        {"x,y\n1,2\n\n3,\n", "line 4: there is no value for 'y'"},
        {"x,y\n1,2\n3,four\n", "line 3: 'y' is 'four'"},
        {"x,y\n1,5,2,5\n", "line 2: 4 cells under 2 names"},
        {"x;y\n1,234;2\n", "not clear"},
        {"x;y\n1,5;1.234\n", "like the others"},
        {"1,2\n3,4\n", "column names"},
        {"", "column names"},
        {"x,y\n", "no points"},
        {"x,y\n1,2\n#2,999\n", "line 3: this could be a comment or a point"},
        {"x,y\n1,2\n#N/A,#N/A\n", "line 3: 'x' is '#N/A'"},
        {"x,y\nNA,NA\n1,2\n", "line 2: 'x' is 'NA'"},
        {"x,x,y\n1,2,3\n", "two columns"},
        {"x,y\n1,2\n3,\"4\n", "line 3: a quote"},
        {"X,y\n1,2\n", "did you mean 'X'"},
        {std::string("\xff\xfex\0,\0y\0", 8), "UTF-8"}};
    for (const auto& [text, cause] : bad) CHECK_HAS(mistake({"x*y", "--points", file("p.csv", text)}), cause);
}

TEST_CASE_FIXTURE(Shell, "output files") {
    const auto write = [&](const std::string& name) {
        CHECK(values({"x+10*y", "--grid", "x=0:2:3", "--grid", "y=0:1:2", "--out", path(name)}) == "");
        return read_text(path(name));
    };
    CHECK(write("a.csv") == "x,y,value\n0,0,0\n1,0,1\n2,0,2\n0,1,10\n1,1,11\n2,1,12\n");

    CHECK_HAS(mistake({"1", "--out", path("./b.csv"), "--stats", path("b.csv")}), "both name");

    const std::string npy = write("a.npy");
    REQUIRE(npy.size() == 128 + 6 * sizeof(double));
    CHECK(npy.starts_with(std::string("\x93NUMPY\1\0\x76\0", 10) +
                          "{'descr': '<f8', 'fortran_order': False, 'shape': (2, 3), }"));
    std::array<double, 6> data{};
    std::memcpy(data.data(), &npy[128], sizeof data);
    CHECK(data == std::array<double, 6>{0, 1, 2, 10, 11, 12});

    const std::string png = write("a.png");
    png_image image{};
    image.version = PNG_IMAGE_VERSION;
    REQUIRE(png_image_begin_read_from_memory(&image, png.data(), png.size()) != 0);
    REQUIRE(std::min(image.width, image.height) > 400);
    image.format = PNG_FORMAT_GRAY;
    std::vector<std::uint8_t> grey(PNG_IMAGE_SIZE(image));
    REQUIRE(png_image_finish_read(&image, nullptr, grey.data(), 0, nullptr) != 0);
    const auto at = [&](int x, int y) {
        return grey[image.height * y / 10 * image.width + image.width * x / 10];
    };
    CHECK(std::ranges::is_sorted(std::array{at(2, 8), at(5, 8), at(8, 8), at(2, 2), at(5, 2), at(8, 2)}));
    CHECK(at(8, 2) > at(2, 8) + 150);
}

TEST_CASE_FIXTURE(Shell, "a second process compiles nothing, and needs no NVRTC") {
    const json first = stats({"a*sin(x)", "--const", "a=1", "--grid", "x=0:1:9"});
    CHECK(first["backend"] == (on_gpu() ? "cuda" : "host"));
    CHECK(first["compiled"] == 1);
    CHECK(first["kernel_seconds"] > 0);
    const Words changed{"a*sin(x)", "--const", "a=2", "--grid", "x=1:3:1000"};
    for (const json& later : {stats(changed), stats(changed, {"KILN_NVRTC=" + path("absent")})}) {
        CHECK(later["compiled"] == 0);
        CHECK(later["cache_hits"] == 1);
    }
    const std::string loaded = eval(changed, {"LD_DEBUG=files"}).err;
    CHECK(contains(loaded, "libkiln"));
    CHECK_FALSE(contains(loaded, "libnvrtc"));
    CHECK_HAS(run({"cache", "info"}).out, "1 entry");
    CHECK_HAS(run({"cache", "clear"}).out, "removed 1 entry");
    CHECK(run({"eval", "sin(x)", "--grid", "x=0:1:9", "--stats", path("auto.json")}).status == 0);
    CHECK(json::parse(read_text(path("auto.json")))["compiled"] == 0);
    CHECK(stats(changed)["compiled"] == 1);
}

TEST_CASE_FIXTURE(Shell, "processes race on an empty cache") {
    std::vector<std::string> outputs(8);
    {
        std::vector<std::jthread> racers;
        racers.reserve(outputs.size());
        for (std::string& output : outputs)
            racers.emplace_back([&] { output = eval({"x*x", "--at", "x=3"}).out; });
    }
    CHECK(outputs == std::vector<std::string>(8, "9\n"));
    CHECK(std::distance(std::filesystem::directory_iterator(path("cache")), {}) == 2); // With the ledger.
}

TEST_CASE_FIXTURE(Shell, "emit, info and the cache's place") {
    CHECK_HAS(run({"emit", "x*y", "--grid", "x=0:1:2", "--at", "y=1"}).out, "__global__");
    CHECK_HAS(run({"emit", "x*x", "--at", "x=1", "--backend", "host"}).out, "fmul <");
    CHECK_HAS(run({"emit", "x*x", "--at", "x=1", "--as", "asm"}).out, "mulpd");
    CHECK_HAS(run({"emit", "x*x", "--at", "x=1", "--as", "ir", "--reduce", "max"}).out, "max over i:");
    CHECK_HAS(run({"info"}).out, "doubles a vector");
    CHECK_HAS(run({"cache", "info"}, {"KILN_CACHE_DIR=", "XDG_CACHE_HOME=" + path("xdg")}).out,
              path("xdg/kiln"));
    CHECK_HAS(run({"cache", "info"}, {"KILN_CACHE_MB=1G"}).err, "KILN_CACHE_MB");
}

TEST_CASE_FIXTURE(Shell, "bench prints one object a line") {
    const std::string formulas = file(
        "one.jsonl",
        R"({"id": "one", "expr": "a*x+y", "vars": ["x","y","z"], "constants": {"a": 2}, "ranges": [[0,1],[0,1],[0,1]]})");
    for (const std::string suite : {"formula", "move", "lattice"}) {
        const Outcome outcome = run({"bench", suite, "--quick", "--json", "--formulas", formulas, "--backend",
                                     on_gpu() ? "cuda" : "host"});
        REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
        std::istringstream lines(outcome.out);
        int count = 0;
        for (std::string line; std::getline(lines, line); ++count) {
            const json row = json::parse(line);
            CHECK(row.size() == 7);
            CHECK(row["suite"] == suite);
            CHECK(row["value"] > 0);
            CHECK(row["baseline_value"] > 0);
        }
        CHECK(count >= 8);
    }
}

TEST_SUITE_END();

} // namespace kiln::test
