#pragma once

#include "core/base/random.h"
#include "core/io/networks/network_file.h"
#include "core/io/systems/system_file.h"
#include "tests/support/paper_models.h"

#include <fmt/format.h>

// Clusters and meshes of any size, and the networks that people run on them.

namespace shardscape::testing {

/// Servers of up to eight H100s, with a switch each, under one spine that leads to the host.
inline std::shared_ptr<const System> gpuServers(int gpus, std::string_view hostLink = "400 Gb/s")
{
    const std::string text = fmt::format(R"({{"designs": {{"H100": {{"template": "roofline", "rate": "989 TFLOP/s",
        "launch_overhead": "5 us", "queued_overhead": "5 us", "area": "814 mm2", "price": 30000}}}},
      "nodes": [{{"id": "host", "kind": "host"}}, {{"id": "spine", "kind": "switch"}},
        {{"id": "server", "kind": "group", "count": {}, "nodes": [{{"id": "switch", "kind": "switch"}},
          {{"id": "gpu", "kind": "accelerator", "count": {}, "designs": ["H100"], "memory": "80 GiB",
            "memory_bandwidth": "3.35 TB/s"}}],
          "links": [{{"between": ["switch", "gpu"], "bandwidth": "450 GB/s", "latency": "1 us"}},
            {{"between": ["spine", "switch"], "bandwidth": "400 GB/s", "latency": "3 us"}}]}}],
      "links": [{{"between": ["host", "spine"], "bandwidth": "{}", "latency": "5 us"}}]}})",
                                         (gpus + 7) / 8, std::min(gpus, 8), hostLink);
    return std::make_shared<const System>(parseSystem(text, "servers.json").system);
}

/// The chiplets and links of the 8 x 8 example, at another size.
inline System chipletMesh(int rows, int columns)
{
    const System model = readSystem(SHARDSCAPE_SOURCE_DIR "/examples/mesh-64.json").system;
    PaperSystem mesh;
    mesh.system.designs = model.designs;
    for (const NodeId id : mesh.mesh(rows, columns, {}, 1)) {
        Node node = model.nodes.back();
        node.name = mesh.system.nodes[id].name;
        mesh.system.nodes[id] = node;
    }
    for (Link& link : mesh.system.links) {
        const Link& like = link.ends[0] == PaperSystem::host ? model.links.back() : model.links.front();
        link.bandwidth = like.bandwidth;
        link.latency = like.latency;
    }
    return mesh.system;
}

struct LlamaSizes {
    int blocks;
    int width;
    int mlpWidth;
    int heads;
    int keyHeads = 8;
    int vocabulary = 128256;
};

// From Table 3 of "The Llama 3 Herd of Models" (Meta, 2024).
inline constexpr LlamaSizes llama8B{32, 4096, 14336, 32};
inline constexpr LlamaSizes llama70B{80, 8192, 28672, 64};
inline constexpr LlamaSizes llama405B{126, 16384, 53248, 128};

inline std::shared_ptr<const Network> llamaOf(const LlamaSizes& sizes, const NetworkOptions& options)
{
    const std::string config =
        fmt::format(R"({{"model_type": "llama", "num_hidden_layers": {}, "hidden_size": {},
        "intermediate_size": {}, "num_attention_heads": {}, "num_key_value_heads": {}, "vocab_size": {},
        "tie_word_embeddings": false}})",
                    sizes.blocks, sizes.width, sizes.mlpWidth, sizes.heads, sizes.keyHeads, sizes.vocabulary);
    return std::make_shared<const Network>(parseNetwork(config, "llama.json", options));
}

/// Prompts of 1,024 tokens, and outputs of 128.
inline std::shared_ptr<const Network> servedLlama(const LlamaSizes& sizes, std::int64_t requests)
{
    return llamaOf(sizes, {.batch = requests, .requests = RequestLengths{1024, 128}});
}

template <typename Item>
void shuffle(std::vector<Item>& items, Random& random)
{
    for (std::size_t size = items.size(); size > 1; --size) {
        std::swap(items[size - 1], items[random.below(size)]);
    }
}

/// The same graph, as another file might list it. Requires a system with no backing memories and no terminals.
inline System reordered(System system, Random& random)
{
    IdVector<NodeId, NodeId> places;
    for (const NodeId node : system.nodes.ids()) {
        places.push_back(node);
    }
    shuffle(places, random);
    const auto nodes = system.nodes;
    for (const NodeId node : nodes.ids()) {
        system.nodes[places[node]] = nodes[node];
        shuffle(system.nodes[places[node]].designs, random);
    }
    for (Link& link : system.links) {
        const bool isTurned = random.chance(0.5);
        link.ends = {places[link.ends[isTurned ? 1 : 0]], places[link.ends[isTurned ? 0 : 1]]};
    }
    shuffle(system.links, random);
    return system;
}

} // namespace shardscape::testing
