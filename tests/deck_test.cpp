// WarpX's decks, through the C++ API.
#include <fstream>
#include <set>
#include <sstream>

#include "support.hpp"

namespace kiln::test {
namespace {

struct Decks {
    [[nodiscard]] Deck deck(std::string_view text, const std::string& name = "inputs") const {
        write_text(directory.path() / name, text);
        return Deck(directory.path() / name);
    }

    TemporaryDirectory directory;
};

} // namespace

TEST_SUITE_BEGIN("corpus");

TEST_CASE("the sample decks give AMReX's values") {
    std::ifstream rows(source_directory() / "tests/data/deck_values.tsv");
    std::set<std::pair<std::string, std::string>> checked;
    for (std::string line; std::getline(rows, line);) {
        INFO(line);
        std::istringstream words(line);
        std::string file;
        std::string key;
        words >> file >> key;
        std::vector<double> numbers(std::istream_iterator<double>{words}, {});
        std::vector<Input> inputs;
        for (std::size_t n = 0; n + 1 < numbers.size(); ++n) inputs.emplace_back(ConstArray(&numbers[n], 1));
        const Deck deck(shared_directory() / "decks" / file);
        const double value =
            inputs.empty() ? deck.value(key) : deck.formula(engine(), key).evaluate(inputs)[0];
        CHECK(std::fabs(value - numbers.back()) <= 1e-10 * std::fabs(numbers.back()));
        checked.emplace(file, key);
    }
    for (const auto& file : std::filesystem::directory_iterator(shared_directory() / "decks")) {
        const std::vector<std::string> functions = Deck(file.path()).functions();
        CHECK_FALSE(functions.empty());
        for (const std::string& key : functions)
            CHECK_MESSAGE(checked.contains({file.path().filename(), key}), key);
    }
}

TEST_SUITE_END();

TEST_SUITE_BEGIN("errors");

TEST_CASE_FIXTURE(Decks, "a deck's syntax") {
    static_cast<void>(deck("my_constants.b = 1\nmy_constants.included = 7", "base"));
    const Deck read = deck(R"deck(# A title
e.f(x,t) = "a*x +   # not a comment in quotes"
e.f(x,t) = a * x \  # The last one wins.
    "+ if(t <= 0, 0," " t)"
my_constants.a = 2*b   my_constants.c=(1 +
    included)
FILE = base
my_constants.b = steps/2
steps = 10
my_constants.twice = 3
twice = 2*twice
my_constants.clight = 1
my_constants.x = 100
long(x) = """r = x*clight;
  r^2"""
geometry.prob_lo = -a "c - 1" 3
gone = 1
UNSET = gone
style = = plain
[boundary]
potential_lo_z = 2*t
)deck");
    CHECK(read.functions() == std::vector<std::string>{"e.f(x,t)", "long(x)", "boundary.potential_lo_z"});
    CHECK(read.formula(engine(), "e.f")(2, 3) == 23);
    CHECK(read.formula(engine(), "long(x)")(3) == 9);
    CHECK(read.formula(engine(), "boundary.potential_lo_z")(4) == 8);
    CHECK(read.value("twice") == 6);
    CHECK(read.value("q_e") == 1.602176634e-19);
    CHECK(read.values("geometry.prob_lo") == std::vector<double>{-10, 7, 3});
    CHECK(read.words("style") == std::vector<std::string>{"plain"});
    CHECK_FALSE(read.has("gone"));
    CHECK(read.entry("a").place.ends_with("inputs:5"));
    CHECK(read.files().size() == 2);

    Deck changed = read;
    changed.set("b", "c");
    CHECK(changed.formula(engine(), "e.f")(1, 0) == 16);
    CHECK(read.value("a") == 10);
}

TEST_CASE_FIXTURE(Decks, "decks as people save them") {
    for (const char* const text :
         {"\ufeffmy_constants.a = 1.5\r\n\r\nf(x) = \\\r\n \"a*\r\n x\"\r\n",
          "my_constants.a = 1.5\rf(x) = a*x", "\n\n\tmy_constants.a\u00a0=\u00a01.5;  \nf(x)=\"a*x;\" \n\n",
          "f(x) = a\\  \n\n *x\nmy_constants.a = 1.5#half"})
        CHECK_MESSAGE(deck(text).formula(engine(), "f")(2) == 3, text);
    CHECK_FAILS(deck("my_constants.a = 1,5").value("a"),
                "inputs:1: my_constants.a: line 1, column 2: ',' outside a call: decimals take a '.'");
    CHECK_FAILS(deck("My laser run\na = 1"), "inputs:1: 'My' belongs to no key; a comment starts with '#'");
    CHECK_FAILS(deck(std::string("a\0=\0", 4)), "UTF-16");
    CHECK_FAILS(deck("f(x) = \u201cx\u201d").formula(engine(), "f"), "unexpected character");
}

TEST_CASE_FIXTURE(Decks, "a deck's mistakes have their place") {
    CHECK_FAILS(deck("a = 1\nf(x) = \"x\n+1"), "inputs:2: this quote is never closed");
    CHECK_FAILS(deck("f(x) = (x\n"), "inputs:1: this '(' is never closed");
    CHECK_FAILS(deck("f(x) = x\n + 1"), "inputs:2: '+' belongs to no key");
    CHECK_FAILS(deck("f(x) =\nb = 1"), "'f(x)' has no value");
    CHECK_FAILS(deck("f(x) = 2* x<=1"), "each '=' starts a definition");
    CHECK_FAILS(deck("f(x) = r=x;r"), "each '=' starts a definition");
    CHECK_FAILS(deck("f(x, y) = x"), "no blanks in its argument list");
    CHECK_FAILS(deck("#if AMREX_SPACEDIM == 3\na = 1\n#endif"), "depends on how AMReX was built");
    CHECK_FAILS(deck("f(x) = x>0 and x<1").formula(engine(), "f"), "which makes 'x>0and' of two");
    CHECK_FAILS(deck("my_constants.a = 1 2").value("a"), "which makes '12' of two");
    CHECK_FAILS(deck("my_constants.width = 1\nf(x) = x/widht").formula(engine(), "f"),
                "inputs:2: f(x): line 1, column 3: unknown name 'widht'; did you mean 'width'?");
    CHECK_FAILS(deck("e.density(x) = x").entry("e.densty"), "no key 'e.densty'; did you mean 'e.density'?");
    CHECK_FAILS(deck("f(x) = x\nf(x,y) = y").entry("f"), "give the argument list too");
    CHECK_FAILS(deck("FILE = nowhere"), "inputs:1: there is no file");
}

TEST_CASE_FIXTURE(Decks, "cycles are shown, and long chains are none") {
    const Deck circular = deck("my_constants.a = b\nmy_constants.b = c + 1\nmy_constants.c = "
                               "b*2\nmy_constants.d = d\nf(x) = a*x\ng(x) = x");
    CHECK_FAILS(circular.formula(engine(), "f"),
                "inputs:2: the constants form a cycle: my_constants.b -> my_constants.c -> my_constants.b");
    CHECK_FAILS(circular.value("d"), "my_constants.d -> my_constants.d");
    CHECK(circular.formula(engine(), "g")(2) == 2);

    write_text(directory.path() / "other", "\nFILE = ./inputs");
    const std::string path = directory.path();
    CHECK_FAILS(
        deck("FILE = other"),
        fmt::format("other:2: the includes form a cycle: {0}/inputs -> {0}/other -> {0}/inputs", path));
    static_cast<void>(deck("a = 1", "level0"));
    for (int n = 1; n < 30; ++n)
        write_text(fmt::format("{}/level{}", path, n), fmt::format("FILE = level{0} FILE = level{0}", n - 1));
    CHECK_FAILS(deck("FILE = level29"), "a deck may include 1000 files");

    std::string chain = "my_constants.c0 = 0\n";
    for (int n = 50'000; n > 0; --n)
        chain += fmt::format("my_constants.c{0} = c{1} + 1 + 0*c{1}\n", n, n - 1);
    CHECK(deck(chain).value("c50000") == 50'000);
}

TEST_SUITE_END();

} // namespace kiln::test
