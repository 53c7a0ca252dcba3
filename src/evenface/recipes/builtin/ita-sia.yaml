description: ITA-SIA, which weights features by their self-information
extends: _bench
detector: ita-sia
backbone: tf_efficientnet_b4.aa_in1k
