#include "core/io/networks/hugging_face.h"

#include "core/base/text.h"
#include "core/io/networks/transformer_config.h"
#include "core/workload/decoding_step.h"
#include "core/workload/fused_attention.h"

#include "core/base/required.h"
#include <fmt/core.h>

namespace shardscape {
namespace {

/// What one run processes.
struct RunSizes {
    /// [batch, tokens] or [batch, channels, height, width].
    Shape input;
    /// The tokens already in the cache.
    std::int64_t past = 0;
    /// Whether only the last token's prediction is wanted.
    bool generates = false;
};

std::string inputNameOf(const TransformerConfig& config)
{
    return config.kind == TransformerConfig::Kind::ImageEncoder ? "pixel_values" : "input_ids";
}

RunSizes runSizesOf(const TransformerConfig& config, const NetworkOptions& options, const JsonValue& file,
                    const std::string& fileName)
{
    std::map<std::string, std::int64_t> unused = options.dims;
    const bool serves = options.requests && config.kind == TransformerConfig::Kind::Decoder;
    const auto take = [&](const std::string& name, std::int64_t fallback) {
        const auto entry = unused.extract(name);
        return entry ? entry.mapped() : fallback;
    };
    RunSizes sizes{{take("batch", 1)}};
    if (config.kind == TransformerConfig::Kind::ImageEncoder) {
        sizes.input.insert(sizes.input.end(),
                           {config.image[0], take("height", config.image[1]), take("width", config.image[2])});
    } else if (serves) {
        for (const char* name : {"seq", "past"}) {
            if (unused.contains(name)) {
                unused.erase(name);
                file.warn(fmt::format(
                    "the size '{}' is ignored, as the lengths of the prompt and the output take its place", name));
            }
        }
        sizes = {{sizes.input[0], options.requests->prompt}, 0, true};
    } else {
        const bool decodes = config.kind == TransformerConfig::Kind::Decoder && unused.contains("past");
        sizes.past = decodes ? take("past", 0) : 0;
        sizes.input.push_back(take("seq", decodes ? 1 : -1));
    }
    for (const auto& [name, shape] : options.shapes) {
        if (name != inputNameOf(config) || shape.size() != sizes.input.size()) {
            file.fail(fmt::format("has no input {} of {} axes; its input is '{}', {}", inQuotes(name), shape.size(),
                                  inputNameOf(config), shapeText(sizes.input)));
        }
        sizes.input = serves ? Shape{shape[0], sizes.input[1]} : shape;
    }
    sizes.input[0] = options.batch.value_or(sizes.input[0]);
    if (sizes.input.back() == -1) {
        throw UnboundSizesError(fileName, {"seq"}, {});
    }
    if (std::ranges::count(sizes.input, 0) > 0) {
        file.fail(
            fmt::format("its input would be {}, which is empty; each size must be at least 1", shapeText(sizes.input)));
    }
    for (const auto& [name, size] : unused) {
        file.warn(fmt::format("this model has no size named {}, so its value is ignored", inQuotes(name)));
    }
    return sizes;
}

class TransformerBuilder {
public:
    TransformerBuilder(NetworkBuilder& builder, TransformerConfig config, RunSizes sizes)
        : m_builder(builder), m_config(std::move(config)), m_sizes(std::move(sizes))
    {
        if (m_config.kind == TransformerConfig::Kind::Decoder) {
            m_config.attention.past = m_sizes.past;
        }
    }

    void build()
    {
        Tensor tokens = m_config.kind == TransformerConfig::Kind::ImageEncoder ? embedPatches() : embedTokens();
        for (std::int64_t index = 0; index < m_config.layers; ++index) {
            tokens = block(fmt::format("layers.{}", index), tokens);
        }
        if (!m_config.normalisesSums) {
            tokens = norm("norm", tokens);
        }
        if (m_config.kind == TransformerConfig::Kind::Decoder) {
            predictTokens(m_sizes.generates ? sliced(tokens, 1, tokens.shape[1] - 1, 1) : tokens);
        } else {
            summarise(tokens);
        }
    }

private:
    Tensor norm(const std::string& name, const Tensor& tokens)
    {
        return layerNorm(m_builder, name, tokens, m_config.hasRmsNorm);
    }

    Tensor add(const std::string& name, const std::vector<Tensor>& terms)
    {
        return elementwise(m_builder, {name, "Add"}, terms);
    }

    Tensor lookUp(const std::string& name, const Tensor& table, const std::string& input)
    {
        constexpr int indexBits = 64;
        return gather(m_builder, {name, "Gather"}, table, m_builder.input(input, m_sizes.input, indexBits), 0);
    }

    Tensor embedTokens()
    {
        const std::int64_t count = m_sizes.input[1];
        const std::int64_t total = checkedSum(count, m_sizes.past);
        if (m_config.positions > 0 && total > m_config.positions) {
            m_builder.warn(fmt::format("{} tokens are more than the model's {} positions", total, m_config.positions));
        }
        if (total > m_config.slidingWindow.value_or(total)) {
            m_builder.warn(fmt::format("attention is counted over all {} tokens, not over the sliding window of {}",
                                       total, required(m_config.slidingWindow)));
        }
        const bool isEncoder = m_config.kind == TransformerConfig::Kind::TextEncoder;
        m_embeddings = m_builder.weight({m_config.vocabulary, m_config.embeddingWidth});
        Tensor tokens = lookUp("embed_tokens", m_embeddings, inputNameOf(m_config));
        std::vector<Tensor> terms{isEncoder ? tokens : resized("project_in", tokens, m_config.width)};
        const std::int64_t width = terms.front().shape.back();
        if (m_config.tokenTypes > 0) {
            terms.push_back(lookUp("embed_types", m_builder.weight({m_config.tokenTypes, width}), "token_type_ids"));
        }
        if (m_config.learnsPositions) {
            terms.push_back(
                sliced(m_builder.weight({std::max(m_config.positions, total), width}), 0, m_sizes.past, count));
        }
        tokens = terms.size() > 1 ? add("embeddings.add", terms) : terms.front();
        return isEncoder ? resized("project_in", norm("embeddings.norm", tokens), m_config.width) : tokens;
    }

    Tensor resized(const std::string& name, const Tensor& tokens, std::int64_t width)
    {
        return tokens.shape.back() == width ? tokens : linear(m_builder, name, tokens, width, {.hasBias = false});
    }

    Tensor embedPatches()
    {
        const std::int64_t batch = m_sizes.input[0];
        const std::int64_t width = m_config.width;
        const Tensor image = m_builder.input(inputNameOf(m_config), m_sizes.input, m_builder.floatBits());
        const Tensor filter = m_builder.weight({width, m_config.image[0], m_config.patch[0], m_config.patch[1]});
        Tensor patches =
            convolution(m_builder, {"embed_patches", "Conv"}, image, filter, {.strides = m_config.patch}, 1);
        m_builder.addSideWeight(patches, m_builder.weight({width}));
        patches = transposed(reshaped(patches, {batch, width, patches.shape[2] * patches.shape[3]}), {0, 2, 1});
        const Tensor learned = m_builder.weight({m_config.classTokens, width});
        const Tensor tokens =
            m_builder.concatenated({broadcastTo(learned, {batch, m_config.classTokens, width}), patches}, 1);
        return add("embeddings.add", {tokens, m_builder.weight({tokens.shape[1], width})});
    }

    Tensor mlp(const std::string& name, const Tensor& tokens)
    {
        const WeightStyle style{m_config.mlpHasBias, m_config.attention.projections.bits};
        const std::string first = name + (m_config.isGated ? ".gate_proj" : ".up_proj");
        Tensor hidden = linear(m_builder, first, tokens, m_config.mlpWidth, style);
        hidden = elementwise(m_builder, {first, m_config.activation}, {hidden});
        if (m_config.isGated) {
            const Tensor gated = linear(m_builder, name + ".up_proj", tokens, m_config.mlpWidth, style);
            hidden = elementwise(m_builder, {name + ".mul", "Mul"}, {hidden, gated});
        }
        return linear(m_builder, name + ".down_proj", hidden, m_config.width, style);
    }

    Tensor selfAttention(const std::string& name, const Tensor& tokens)
    {
        return multiHeadAttention(m_builder, name, tokens, tokens, m_config.attention);
    }

    using Branch = Tensor (TransformerBuilder::*)(const std::string&, const Tensor&);

    Tensor residual(const std::string& name, const Tensor& tokens, Branch branch)
    {
        Tensor change = (this->*branch)(name, m_config.normalisesSums ? tokens : norm(name + ".norm", tokens));
        if (m_config.normalisesBranches) {
            change = norm(name + ".post_norm", change);
        }
        const Tensor sum = add(name + ".add", {tokens, change});
        return m_config.normalisesSums ? norm(name + ".norm", sum) : sum;
    }

    Tensor block(const std::string& name, const Tensor& tokens)
    {
        if (m_config.isParallel) {
            const Tensor normalised = norm(name + ".norm", tokens);
            return add(name + ".add",
                       {tokens, selfAttention(name + ".self_attn", normalised), mlp(name + ".mlp", normalised)});
        }
        const Tensor attended = residual(name + ".self_attn", tokens, &TransformerBuilder::selfAttention);
        return residual(name + ".mlp", attended, &TransformerBuilder::mlp);
    }

    void predictTokens(const Tensor& tokens)
    {
        const Tensor narrowed = resized("project_out", tokens, m_config.embeddingWidth);
        const Tensor table = m_config.tiesEmbeddings ? m_embeddings : m_builder.weight(m_embeddings.shape);
        const Tensor logits = matrixProduct(m_builder, {"lm_head", "MatMul"}, narrowed, transposed(table, {1, 0}));
        if (!m_sizes.generates) {
            return m_builder.output("logits", logits);
        }
        // Engines pick each token on the accelerators, so only its id goes to the host.
        constexpr int tokenBits = 32;
        m_builder.output("tokens", reduction(m_builder, {"sample", "ArgMax", tokenBits}, logits, {logits.rank() - 1}));
    }

    /// An encoder's heads read only its first token.
    void summarise(const Tensor& tokens)
    {
        const Tensor first = reshaped(sliced(tokens, 1, 0, 1), {tokens.shape[0], m_config.width});
        if (m_config.labels > 0) {
            m_builder.output("logits", linear(m_builder, "classifier", first, m_config.labels, {}));
            return;
        }
        m_builder.output("last_hidden_state", tokens);
        if (m_config.hasPooler) {
            const Tensor pooled = linear(m_builder, "pooler", first, m_config.width, {});
            m_builder.output("pooler_output", elementwise(m_builder, {"pooler", "Tanh"}, {pooled}));
        }
    }

    NetworkBuilder& m_builder;
    TransformerConfig m_config;
    RunSizes m_sizes;
    Tensor m_embeddings;
};

/// Every such file is called config.json, so its folder tells more.
std::string transformerName(const std::string& fileName)
{
    const std::string folder = asUtf8(std::filesystem::path(fileName).parent_path().filename().string());
    const bool folderTells = networkNameOf(fileName) == "config" && !folder.empty() && !folder.starts_with('.');
    return folderTells ? folder : networkNameOf(fileName);
}

} // namespace

bool isHuggingFaceConfig(const JsonValue& file)
{
    JsonObject keys = file.object();
    constexpr std::array telling{"model_type", "architectures", "hidden_size", "n_embd", "num_hidden_layers"};
    return !keys.find("format") && std::ranges::any_of(telling, [&](auto key) { return keys.find(key).has_value(); });
}

Network readHuggingFace(const JsonValue& file, const std::string& fileName, const NetworkOptions& options)
{
    const TransformerConfig config = readTransformerConfig(file);
    const RunSizes sizes = runSizesOf(config, options, file, fileName);
    const auto build = [&](const RunSizes& run) {
        NetworkBuilder builder(options.widths());
        TransformerBuilder(builder, config, run).build();
        return std::move(builder).finish(transformerName(fileName), run.input[0]);
    };
    try {
        if (!sizes.generates) {
            return build(sizes);
        }
        // A step's time grows in line with the cache, so the step in the middle takes the mean time.
        const auto [prompt, output] = required(options.requests);
        const RunSizes step{{sizes.input[0], 1}, prompt + output / 2 - 1, true};
        return withDecoding(withFusedAttention(build(sizes)), withFusedAttention(build(step)), prompt, output);
    } catch (const ShapeError& error) {
        file.fail(error.what());
    }
}

} // namespace shardscape
