"""The SHA-256 of each file that the fetchers read."""

# ruff: noqa: E501
CHECKSUMS = {
    "uci/01_iris_setosa_versicolor.csv": "c2436c61229ac1082ad2c876a7b316d7c03e80cda92f1d88ec675d62bb9e0840",
    "uci/01_iris_setosa_virginica.csv": "6057d64287c521d803bd8e3b811a2032941e830524f46a1c3d6796338849ee62",
    "uci/01_iris_versicolor_virginica.csv": "b0621ef1be59ab6f1f996ea4dd9815aa806c6321fc72921b39562d5c1e500dcf",
    "uci/03_vertebral_column_2C.csv": "561f72e2308b2637fd018fb53efdbd87f12491af2434c92fb9bb6dc2aee53ace",
    "uci/04_seeds_1_2.csv": "95436de3971f1c35537fde26f17a0838d43c08cb911ff9aa7c448cd0f27c7346",
    "uci/05_ecoli_cp_im.csv": "f267793e12b06bb370710667f2e90c70a48de67a94e281b8fbf23e8b7a4ae342",
    "uci/06_glasses_1_2.csv": "8a3c849c89acd66645c275698313aa17b5f43cb6525dcc1236ec2bf9fdb250de",
    "uci/07_breast_tissue_adi_fadmasgla.csv": "58c96d2f3b09582e9bc10665a39bd10179b620dd04f89a19e374835b40ca6dcd",
    "uci/08_breast_cancer.csv": "0c1bd0680350165a16737869c8111da4baef245e2729822aef0e73a20984bb7a",
    "uci/09_accent_recognition_uk_us.csv": "3ebb05cacf59a1efbdc4739cdc59c74b5ed95f502600355a81cd0c61e48a5483",
    "uci/10_leaf_11_9.csv": "4216400cbd215235862a0eed98ee24b005556ef17d8e013008b53995fa2d25af",
    "uci/11_banknote_authentication.csv": "6425c9ddce3295dbfecbc2f19fd65b0cae703df1830ed7169462e8a66d3549e8",
    "uci/12_transfusion.csv": "4aa08ae97025ae8a53883a949ebb1d83e5b2306331d086d0494b28e5b88cd603",
    "uci/13_diabetes.csv": "97410cf4519c5c8eca8c3d3f42a62b1ce5a47710d31c087a9d802791cd1ad052",
    "uci/14_haberman_survival.csv": "bfb53415e7a66c5d1e53102b3769e4028be5acafe1bf592fd3fc050b99015ceb",
    "uci/15_indian_liver_patient.csv": "ca80523c5d9e2ba33e2e43a6c803e160dd7e866e7677164f1c8319db903fc155",
    "uci/16_ionosphere.csv": "60f247af8df126ffce1e00d2c71df1f9b31c4e1db9bafbb7a82e1ad7495b13e0",
    "uci/17_wdbc.csv": "a0953131345102383b79b45189afa7fa28df635578cd7a7b80bd76f5127e1372",
    "uci/18_wine_quality_red_5.csv": "e1c745c6c27002db07c3f46ced0216461b7c3a3fe2e2db51d6c2b86883aa5110",
    "uci/19_wine_quality_white_5.csv": "5c8cd864dba1079c7da8ae7434cba0659538ea48a991b8662b2a2dc90c8e778f",
    "uci/20_rice_cammeo_osmancik.csv": "1195299f69615767dd4a6205501d25f10c1b1087e4ef4b69ab5aaa79a3523d87",
    "ijcnn1/ijcnn1.trn.bz2": "b38a4198ce142d43e96fb86d17b87211feec1f909ac344fa057455c69de29de3",
    "ijcnn1/ijcnn1.tst.bz2": "acd1db430684fdd3f0c768ecc49aa8e749d0004fc117611220c2aa576a7b6a24",
}
