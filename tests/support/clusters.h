#pragma once

#include <fmt/core.h>

#include <string>

namespace shardscape::testing {

/// A host, a spine, and servers that each have a switch `nic` and some accelerators `gpu`.
inline std::string clusterText(std::int64_t servers, std::int64_t gpus = 8)
{
    return fmt::format(R"({{"name": "Cluster", "designs": {{"d": {{"template": "roofline", "rate": "10 GMAC/s"}}}},
        "nodes": [{{"id": "host", "kind": "host"}}, {{"id": "spine", "kind": "switch"}},
            {{"id": "server", "kind": "group", "count": {}, "nodes": [
                {{"id": "nic", "kind": "switch"}},
                {{"id": "gpu", "kind": "accelerator", "count": {}, "designs": ["d"], "memory": "1 GiB",
                  "memory_bandwidth": "100 GB/s"}}],
              "links": [{{"between": ["nic", "gpu"], "bandwidth": "50 GB/s"}},
                        {{"between": ["spine", "nic"], "bandwidth": "5 GB/s"}}]}}],
        "links": [{{"between": ["host", "spine"], "bandwidth": "2 GB/s"}}]}})",
                       servers, gpus);
}

} // namespace shardscape::testing
