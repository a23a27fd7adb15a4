#pragma once

#include <memory>
#include <string>

#include "host/row.hpp"

namespace kiln::host {

inline std::string row_name(std::size_t stage) { return "stage_" + std::to_string(stage); }

/// Links objects into this process with ORC. Thread-safe.
class Loader {
public:
    Loader();
    ~Loader();
    Loader(const Loader&) = delete;
    Loader& operator=(const Loader&) = delete;

    struct Loaded {
        std::vector<void*> symbols;
        std::shared_ptr<void> owner; ///< The code stays while a copy lives; the Loader must outlive them.
    };
    [[nodiscard]] Loaded load(const std::string& object, const std::vector<std::string>& symbols) const;

private:
    struct Session;
    std::unique_ptr<Session> session_;
};

} // namespace kiln::host
