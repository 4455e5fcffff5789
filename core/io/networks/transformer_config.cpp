#include "core/io/networks/transformer_config.h"

#include "core/base/text.h"

#include <fmt/core.h>

namespace shardscape {
namespace {

constexpr std::int64_t maxTransformerLayers = 10'000;

/// Finds a value under whichever key the family uses.
class ConfigKeys {
public:
    using Keys = std::initializer_list<std::string_view>;

    explicit ConfigKeys(const JsonValue& value) : m_object(value.object()) {}

    std::optional<JsonValue> find(Keys keys)
    {
        for (const std::string_view key : keys) {
            if (auto value = m_object.find(key)) {
                return value;
            }
        }
        return std::nullopt;
    }

    std::int64_t size(Keys keys, std::optional<std::int64_t> fallback = {}, std::int64_t most = INT32_MAX)
    {
        const std::optional<JsonValue> value = find(keys);
        if (!value && fallback) {
            return *fallback;
        }
        return (value ? *value : m_object.at(*keys.begin())).integer(fallback == 0 ? 0 : 1, most);
    }

    bool flag(Keys keys, bool fallback)
    {
        const std::optional<JsonValue> value = find(keys);
        return value ? value->boolean() : fallback;
    }

    /// A height and a width, given as one number or two.
    Shape pair(std::string_view key, std::int64_t fallback)
    {
        const std::optional<JsonValue> value = m_object.find(key);
        if (!value || !value->isArray()) {
            return Shape(2, size({key}, fallback));
        }
        const std::vector<JsonValue> sizes = value->elements();
        if (sizes.size() != 2) {
            value->fail("must be one size, or a height and a width");
        }
        return {sizes[0].integer(1, INT32_MAX), sizes[1].integer(1, INT32_MAX)};
    }

    [[noreturn]] void fail(const std::string& cause) const { m_object.value().fail(cause); }

private:
    JsonObject m_object;
};

// Each of these sets what tells its family apart, after the common sizes have been read.

void asTextEncoder(TransformerConfig& config, ConfigKeys& keys)
{
    config.kind = TransformerConfig::Kind::TextEncoder;
    config.normalisesSums = true;
    config.learnsPositions = true;
    config.tokenTypes = keys.size({"type_vocab_size"}, 0);
    config.embeddingWidth = keys.size({"embedding_size"}, config.width);
}

void asBert(TransformerConfig& config, ConfigKeys& keys)
{
    asTextEncoder(config, keys);
    config.hasPooler = true;
}

void asVit(TransformerConfig& config, ConfigKeys& keys)
{
    config.kind = TransformerConfig::Kind::ImageEncoder;
    config.image = keys.pair("image_size", 224);
    config.image.insert(config.image.begin(), keys.size({"num_channels"}, 3));
    config.patch = keys.pair("patch_size", 16);
    config.classTokens = 1;
    config.attention.projections.hasBias = keys.flag({"qkv_bias"}, true);
    const std::optional<JsonValue> names = keys.find({"id2label"});
    config.labels = keys.size({"num_labels"}, names ? std::ssize(names->members()) : 0);
    config.hasPooler = config.labels == 0;
}

void asDeit(TransformerConfig& config, ConfigKeys& keys)
{
    asVit(config, keys);
    config.classTokens = 2;
}

void asGpt2(TransformerConfig& config, ConfigKeys& /*keys*/)
{
    config.learnsPositions = true;
    config.tiesEmbeddings = true;
}

void asBigCode(TransformerConfig& config, ConfigKeys& keys)
{
    asGpt2(config, keys);
    config.attention.keyHeads = keys.flag({"multi_query"}, true) ? 1 : config.attention.heads;
}

void asOpt(TransformerConfig& config, ConfigKeys& keys)
{
    asGpt2(config, keys);
    config.positions += 2; // Its table starts with two rows that it never uses.
    config.embeddingWidth = keys.size({"word_embed_proj_dim"}, config.width);
    config.normalisesSums = !keys.flag({"do_layer_norm_before"}, true);
}

void asBloom(TransformerConfig& config, ConfigKeys& /*keys*/)
{
    config.tiesEmbeddings = true;
}

void asNeox(TransformerConfig& config, ConfigKeys& keys)
{
    config.attention.isRotary = true;
    config.isParallel = keys.flag({"use_parallel_residual", "parallel_attn"}, true);
}

void setAllBiases(TransformerConfig& config, bool attention, bool mlp)
{
    config.attention.projections.hasBias = attention;
    config.attention.outputHasBias = attention;
    config.mlpHasBias = mlp;
}

void asGptJ(TransformerConfig& config, ConfigKeys& keys)
{
    asNeox(config, keys);
    setAllBiases(config, false, true);
}

void asFalcon(TransformerConfig& config, ConfigKeys& keys)
{
    asNeox(config, keys);
    setAllBiases(config, keys.flag({"bias"}, false), keys.flag({"bias"}, false));
    config.tiesEmbeddings = true;
    if (!keys.flag({"new_decoder_architecture"}, false)) {
        config.attention.keyHeads = keys.flag({"multi_query"}, true) ? 1 : config.attention.heads;
    }
}

void asStarCoder2(TransformerConfig& config, ConfigKeys& /*keys*/)
{
    config.attention.isRotary = true;
    config.tiesEmbeddings = true;
}

void asLlama(TransformerConfig& config, ConfigKeys& keys)
{
    config.mlpWidth = keys.size({"intermediate_size"});
    config.attention.isRotary = true;
    config.isGated = true;
    config.hasRmsNorm = true;
    config.activation = "silu";
    setAllBiases(config, keys.flag({"attention_bias"}, false), keys.flag({"mlp_bias"}, false));
}

void asQwen2(TransformerConfig& config, ConfigKeys& keys)
{
    asLlama(config, keys);
    config.attention.projections.hasBias = true;
}

void asQwen1(TransformerConfig& config, ConfigKeys& keys)
{
    asQwen2(config, keys);
    config.mlpWidth /= 2; // It states the width of the gate and the other branch together.
}

void asQwen3(TransformerConfig& config, ConfigKeys& keys)
{
    asLlama(config, keys);
    config.attention.normalisesHeads = true;
}

void asGemma(TransformerConfig& config, ConfigKeys& keys)
{
    asLlama(config, keys);
    config.attention.headWidth = keys.size({"head_dim"}, 256);
    config.tiesEmbeddings = true;
}

void asGemma2(TransformerConfig& config, ConfigKeys& keys)
{
    asGemma(config, keys);
    config.normalisesBranches = true;
}

void asGemma3(TransformerConfig& config, ConfigKeys& keys)
{
    asGemma2(config, keys);
    config.attention.normalisesHeads = true;
}

struct Family {
    std::string_view modelType;
    void (*describe)(TransformerConfig&, ConfigKeys&);
};

constexpr auto families = std::to_array<Family>({
    {"bert", asBert},
    {"gpt2", asGpt2},
    {"vit", asVit},
    {"llama", asLlama},
    {"mistral", asLlama},
    {"qwen2", asQwen2},
    {"qwen3", asQwen3},
    {"qwen", asQwen1},
    {"gemma", asGemma},
    {"gemma2", asGemma2},
    {"gemma3_text", asGemma3},
    {"phi", asNeox},
    {"phi3", asLlama},
    {"granite", asLlama},
    {"olmo", asLlama},
    {"gpt_neo", asGpt2},
    {"gpt_neox", asNeox},
    {"gptj", asGptJ},
    {"gpt_bigcode", asBigCode},
    {"starcoder2", asStarCoder2},
    {"opt", asOpt},
    {"bloom", asBloom},
    {"falcon", asFalcon},
    {"roberta", asBert},
    {"xlm-roberta", asBert},
    {"camembert", asBert},
    {"distilbert", asTextEncoder},
    {"electra", asTextEncoder},
    {"deit", asDeit},
});

/// The model's type, or else its class without the task: "Llama" for "LlamaForCausalLM".
std::string modelTypeOf(ConfigKeys& keys)
{
    if (const auto type = keys.find({"model_type"})) {
        return type->name();
    }
    const std::optional<JsonValue> classes = keys.find({"architectures"});
    if (!classes || classes->elements().empty()) {
        keys.fail("has no 'model_type', such as \"llama\", \"gpt2\" or \"bert\"");
    }
    const std::string name = classes->elements().front().name();
    return name.substr(0, std::min({name.find("For"), name.find("LMHead"), name.find("Model")}));
}

const Family& familyOf(ConfigKeys& keys)
{
    const std::string type = modelTypeOf(keys);
    if (keys.size({"num_local_experts", "num_experts", "n_routed_experts"}, 0) > 1) {
        keys.fail(fmt::format("{} is a mixture of experts, which can't be built from a config yet", inQuotes(type)));
    }
    std::vector<std::string> known;
    for (const Family& family : families) {
        if (folded(family.modelType) == folded(type)) {
            return family;
        }
        known.emplace_back(family.modelType);
    }
    keys.fail(fmt::format("the model type {} can't be built from a config; export it to ONNX. Known types are {}",
                          inQuotes(type), listed(known, "and")));
}

std::optional<int> quantisedBits(ConfigKeys& keys)
{
    const std::optional<JsonValue> given = keys.find({"quantization_config", "quantization"});
    if (!given) {
        return std::nullopt;
    }
    ConfigKeys quantisation(*given);
    const std::optional<JsonValue> method = quantisation.find({"quant_method"});
    if (quantisation.flag({"load_in_4bit"}, false)) {
        return 4;
    }
    if (quantisation.flag({"load_in_8bit"}, false) || (method && method->name().ends_with("fp8"))) {
        return 8;
    }
    if (const auto bits = quantisation.find({"bits", "w_bit"})) {
        return static_cast<int>(bits->integer(1, 32));
    }
    given->warn("states no width in bits, so the weights count as floats");
    return std::nullopt;
}

TransformerConfig commonSizes(ConfigKeys& keys)
{
    TransformerConfig config;
    config.layers = keys.size({"num_hidden_layers", "n_layer", "n_layers", "num_layers"}, {}, maxTransformerLayers);
    config.width = keys.size({"hidden_size", "n_embd", "n_embed", "dim"});
    config.embeddingWidth = config.width;
    config.mlpWidth =
        keys.size({"intermediate_size", "n_inner", "ffn_dim", "ffn_hidden_size", "hidden_dim"}, 4 * config.width);
    config.positions = keys.size({"max_position_embeddings", "n_positions"}, 0);
    config.activation = "gelu";

    AttentionStyle& attention = config.attention;
    attention.heads = keys.size({"num_attention_heads", "n_head", "n_heads", "num_heads"});
    attention.keyHeads = keys.size({"num_key_value_heads", "num_kv_heads"}, attention.heads);
    attention.headWidth = keys.size({"head_dim", "kv_channels"}, config.width / attention.heads);
    if (!keys.find({"head_dim", "kv_channels"}) && config.width % attention.heads != 0) {
        keys.fail(fmt::format("its hidden size, {}, can't be divided among {} heads", config.width, attention.heads));
    }
    return config;
}

} // namespace

TransformerConfig readTransformerConfig(const JsonValue& file)
{
    ConfigKeys outer(file);
    const std::optional<JsonValue> text = outer.find({"text_config"});
    if (text) {
        text->warn("only this language model is built, without the model's other parts");
    }
    ConfigKeys keys(text.value_or(file));
    const Family& family = familyOf(keys);
    TransformerConfig config = commonSizes(keys);
    family.describe(config, keys);

    if (config.kind != TransformerConfig::Kind::ImageEncoder) {
        config.vocabulary = keys.size({"vocab_size"});
    }
    if (const auto activation = keys.find({"hidden_activation", "hidden_act", "activation_function", "activation"})) {
        config.activation = printable(asUtf8(activation->name().substr(0, 32)));
    }
    if (keys.find({"sliding_window"}) && keys.flag({"use_sliding_window"}, true)) {
        config.slidingWindow = keys.size({"sliding_window"});
    }
    config.tiesEmbeddings = keys.flag({"tie_word_embeddings"}, config.tiesEmbeddings);
    config.attention.projections.bits = quantisedBits(outer);
    return config;
}

} // namespace shardscape
