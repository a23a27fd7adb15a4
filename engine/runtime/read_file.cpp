#include "runtime/read_file.hpp"

#include <array>
#include <cstring>
#include <memory>

#include "runtime/refuse.hpp"

namespace kiln {

std::string read_file(const std::string& path, std::size_t limit) {
    const auto close = [](std::FILE* file) { static_cast<void>(std::fclose(file)); };
    const std::unique_ptr<std::FILE, decltype(close)> file(std::fopen(path.c_str(), "rb"));
    std::string text;
    std::array<char, 1 << 16> block{};
    while (file && std::feof(file.get()) == 0 && std::ferror(file.get()) == 0) {
        text.append(block.data(), std::fread(block.data(), 1, block.size(), file.get()));
        if (text.size() > limit) refuse("{} is longer than {} bytes", path, limit);
    }
    if (!file || std::ferror(file.get()) != 0) refuse("cannot read {}: {}", path, std::strerror(errno));
    return text;
}

} // namespace kiln
