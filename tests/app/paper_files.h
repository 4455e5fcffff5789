#pragma once

#include "tests/app/program.h"

namespace shardscape::testing {

/// One layer of 4,096 MACs a sample, with 512 B of input and of output.
inline QString writeOneLayer(Program& program)
{
    return program.write("layer.csv", "Layer, M, N, K\nfc, 16, 16, 16\n");
}

inline QString writeTinyDecoder(Program& program)
{
    return program.write("tiny.json", R"({"model_type": "llama", "hidden_size": 8, "intermediate_size": 16,
        "num_hidden_layers": 1, "num_attention_heads": 4, "num_key_value_heads": 4, "vocab_size": 32})");
}

/// Accelerators of 1,024 MAC/s and 10 mm², at a price of 5 each, between which data moves in no time to speak of.
/// The layer's 16 rows thus take 4 s on one, 2 s on two, 1.5 s on three and 1 s on four, plus any launch.
inline QString writeEqualCards(Program& program, int count, const QString& launch = "0 s")
{
    QString nodes = R"({"id": "host", "kind": "host"})";
    QString links;
    for (int card = 0; card < count; ++card) {
        nodes += QString(R"(, {"id": "a%1", "kind": "accelerator", "designs": ["d"], "memory": "1 MiB",
            "memory_bandwidth": "1000000 TB/s"})")
                     .arg(card);
        for (int other = 0; other <= card; ++other) {
            links += QString(R"(%1{"between": ["a%2", "%3"], "bandwidth": "1000000 TB/s"})")
                         .arg(links.isEmpty() ? "" : ", ", QString::number(card),
                              other == card ? "host" : "a" + QString::number(other));
        }
    }
    const QString design = R"({"template": "roofline", "rate": "1024 MAC/s", "area": "10 mm2", "price": 5,
        "launch_overhead": ")" +
                           launch + "\"}";
    return program.write(
        QString("cards%1-%2.json").arg(count).arg(launch),
        QString(R"({"designs": {"d": %1}, "nodes": [%2], "links": [%3]})").arg(design, nodes, links).toUtf8());
}

/// To six digits, which leaves out the time that data takes between those accelerators.
inline double rounded(const QJsonValue& figure)
{
    return QString::number(figure.toDouble(-1), 'g', 6).toDouble();
}

} // namespace shardscape::testing
