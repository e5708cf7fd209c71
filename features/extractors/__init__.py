"""Every extractor, by the name that `features.<name>.extractor` gives."""

from trimodal.features.extractor import AnyExtractor
from trimodal.features.registry import Registry

EXTRACTORS: Registry[type[AnyExtractor]] = Registry(
    "extractor",
    "trimodal.extractors",
    {
        "text": f"{__name__}.text:Text",
        "polarity": f"{__name__}.polarity:Polarity",
        "faces": f"{__name__}.faces:Faces",
        "face-motion": f"{__name__}.face_motion:FaceMotion",
        "vgg": f"{__name__}.vgg:Vgg",
        "image": f"{__name__}.image:Image",
        "opensmile": f"{__name__}.opensmile:OpenSmile",
        "speech": f"{__name__}.speech:Speech",
        "transcript": f"{__name__}.transcript:Transcript",
        "glove": f"{__name__}.glove:Glove",
        "vq-wav2vec": f"{__name__}.vq_wav2vec:VqWav2vec",
        "speechbert": f"{__name__}.speechbert:SpeechBert",
        "fabnet": f"{__name__}.fabnet:FabNet",
        "openface": f"{__name__}.openface:OpenFace",
        "imported": f"{__name__}.imported:Imported",
    },
)
