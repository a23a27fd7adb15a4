// NumPy's format: a magic string, a version, the header's length, and a Python dict padded so that the data
// is aligned.
#include "flow/npy.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>
#include <fstream>

#include "runtime/refuse.hpp"

namespace kiln::flow {
namespace {

constexpr std::string_view magic = "\x93NUMPY";
constexpr std::size_t max_header_bytes = 1 << 16;
constexpr std::size_t max_values = std::size_t{1} << 48;

std::string shape_text(std::span<const std::int64_t> shape) {
    return fmt::format("({}{})", fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
}

/// What follows a key of the dict.
std::string_view after_key(std::string_view header, std::string_view key) {
    header.remove_prefix(std::min(header.find(key), header.size()));
    header.remove_prefix(std::min(header.find(':'), header.size()));
    return header.substr(std::min(header.find_first_not_of(": '\""), header.size()));
}

std::vector<std::int64_t> parse_shape(std::string_view text) {
    std::vector<std::int64_t> shape;
    text = text.substr(0, text.find(')'));
    for (std::size_t at = 0; (at = text.find_first_of("0123456789", at)) != std::string_view::npos;)
        at = std::from_chars(text.begin() + at, text.end(), shape.emplace_back(-1)).ptr - text.begin();
    return shape;
}

using Decode = double (*)(std::uint64_t);

template <class T> double decode(std::uint64_t bits) {
    T value{};
    std::memcpy(&value, &bits, sizeof value);
    return static_cast<double>(value);
}

double decode_half(std::uint64_t bits) {
    const auto exponent = static_cast<int>(bits >> 10 & 31);
    const auto fraction = static_cast<double>(bits & 1023);
    const double size = exponent == 31
                            ? (fraction == 0 ? HUGE_VAL : NAN)
                            : std::ldexp(fraction + (exponent == 0 ? 0 : 1024), std::max(exponent, 1) - 25);
    return bits >> 15 != 0 ? -size : size;
}

constexpr std::array<std::pair<std::string_view, Decode>, 12> types{{{"f8", decode<double>},
                                                                     {"f4", decode<float>},
                                                                     {"f2", decode_half},
                                                                     {"b1", decode<std::uint8_t>},
                                                                     {"i1", decode<std::int8_t>},
                                                                     {"i2", decode<std::int16_t>},
                                                                     {"i4", decode<std::int32_t>},
                                                                     {"i8", decode<std::int64_t>},
                                                                     {"u1", decode<std::uint8_t>},
                                                                     {"u2", decode<std::uint16_t>},
                                                                     {"u4", decode<std::uint32_t>},
                                                                     {"u8", decode<std::uint64_t>}}};

std::string read_header(std::istream& file, const std::string& path) {
    std::string start(magic.size() + 2, '\0');
    file.read(start.data(), std::ssize(start));
    if (start.starts_with("PK")) refuse("{} is a .npz archive; save the array alone, with numpy.save", path);
    if (!start.starts_with(magic)) refuse("{} is not a .npy file", path);
    std::uint32_t length = 0;
    file.read(reinterpret_cast<char*>(&length), start[magic.size()] == 1 ? 2 : 4);
    std::string header(std::min<std::size_t>(length, max_header_bytes), '\0');
    if (!file.read(header.data(), std::ssize(header)) || length > max_header_bytes)
        refuse("the header of {} is damaged", path);
    return header;
}

/// From the place of a value in a file whose first axis is fastest to its place in C order.
std::int64_t transposed(std::int64_t place, std::span<const std::int64_t> shape) {
    std::int64_t result = 0;
    for (const std::int64_t extent : shape) {
        result = result * extent + place % extent;
        place /= extent;
    }
    return result;
}

} // namespace

void write_npy_header(OutputFile& file, Element element, std::span<const std::int64_t> shape) {
    std::string header = fmt::format("{{'descr': '<{}8', 'fortran_order': False, 'shape': {}, }}",
                                     element == Element::i64 ? 'i' : 'f', shape_text(shape));
    constexpr std::size_t alignment = 64;
    header.append(alignment - 1 - (magic.size() + 4 + header.size()) % alignment, ' ') += '\n';
    file.write(magic);
    file.write(
        std::string{1, 0, static_cast<char>(header.size() & 0xff), static_cast<char>(header.size() >> 8)});
    file.write(header);
}

NpyArray read_npy(const std::string& path, std::optional<std::span<const std::int64_t>> needed) {
    std::ifstream file(path, std::ios::binary);
    if (!file) refuse("cannot read {}: {}", path, std::strerror(errno));
    const std::string header = read_header(file, path);

    std::string_view type = after_key(header, "descr");
    type = type.substr(0, type.find_first_of("'\""));
    const auto* const known = std::ranges::find(types, type.substr(type.empty() ? 0 : 1),
                                                &std::pair<std::string_view, Decode>::first);
    if (known == types.end())
        refuse("{} holds values of the type '{:.32}', and not booleans, integers or reals", path, type);
    const std::vector<std::int64_t> shape = parse_shape(after_key(header, "shape"));
    if (needed && !std::ranges::equal(shape, *needed)) {
        refuse("{} has the shape {}, but the lattice needs {}{}", path, shape_text(shape),
               shape_text(*needed),
               std::ranges::is_permutation(shape, *needed)
                   ? "; x is the last axis, and a vector's component the first"
                   : "");
    }

    const std::string_view order = after_key(header, "fortran_order");
    const bool is_fortran = order.starts_with("True");
    const std::size_t size = type.back() - '0';
    std::size_t count = 1;
    const auto overflows = [&](std::int64_t extent) {
        return extent < 0 || __builtin_mul_overflow(count, extent, &count) || count > max_values;
    };
    if (std::ranges::any_of(shape, overflows) || !after_key(header, "shape").starts_with('(') ||
        (!is_fortran && !order.starts_with("False")))
        refuse("the header of {} is damaged", path);
    std::vector<double> values;
    std::vector<char> block(size << 16);
    while (values.size() < count) {
        const std::size_t bytes = std::min(block.size(), (count - values.size()) * size);
        if (!file.read(block.data(), static_cast<std::streamsize>(bytes)))
            refuse("{} is cut short: it lacks some of its {} values", path, count);
        for (char* value = block.data(); value < block.data() + bytes; value += size) {
            if (type.front() == '>') std::reverse(value, value + size);
            std::uint64_t bits = 0;
            std::memcpy(&bits, value, size);
            values.push_back(known->second(bits));
        }
    }
    if (!is_fortran) return {shape, std::move(values)};
    std::vector<double> ordered(count);
    for (std::int64_t place = 0; place < std::ssize(values); ++place)
        ordered[transposed(place, shape)] = values[place];
    return {shape, std::move(ordered)};
}

} // namespace kiln::flow
