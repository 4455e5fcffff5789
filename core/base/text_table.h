#pragma once

#include <string>
#include <vector>

namespace shardscape {

/// A row of titles, and then the others. The first `textColumns` hold words, and the others numbers.
struct TextTable {
    std::vector<std::vector<std::string>> rows{};
    std::size_t textColumns = 0;
};

} // namespace shardscape
