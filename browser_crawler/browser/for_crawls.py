"""The options with which crawls launch the browser."""

from browser_crawler.browser.chromium import Chromium, Launch
from browser_crawler.config.settings import Settings

# Chromium keeps only the last --disable-features, so ours must repeat Playwright's. A test compares the two.
_DISABLED_FEATURES = (
    "RenderDocument",  # It makes a new frame host for every load, which a reused tab has no need of.
    *[
        "AimEnabled",
        "AvoidCorsURLLoaderRestartOnRedirect",
        "AvoidUnnecessaryBeforeUnloadCheckSync",
        "DestroyProfileOnBrowserClose",
        "HttpsFirstBalancedModeAutoEnable",
        "HttpsUpgrades",
        "LensOverlay",
        "MediaRouter",
        "NetworkTimeServiceQuerying",
        "OptimizationHints",
        "PaintHolding",
        "PreconnectToSearch",
        "SuppressFullscreenFromUnfocusedView",
        "TcpPortRandomizationWin",
        "ThirdPartyStoragePartitioning",
        "msEdgeUpdateLaunchServicesPreferredVersion",
        "msForceBrowserSignIn",
    ],
)
_ARGUMENTS = (
    f"--disable-features={','.join(_DISABLED_FEATURES)}",
    # A source's tabs share one renderer, which saves a third of the memory. See `lend_context` for the price.
    "--process-per-site",
    # V8 would otherwise let the documents of a hundred earlier loads pile up before it collects them.
    "--js-flags=--heap-growing-percent=30",
    # A shared worker belongs to no tab, so it would show the browser's own user agent and language.
    "--disable-shared-workers",
)


def crawl_browser(settings: Settings, *, headed: bool, images: bool = False) -> Chromium:
    # With no window, frames cost less drawn plainly than through an emulated GPU. WebGL still works.
    arguments = _ARGUMENTS if headed else (*_ARGUMENTS, "--disable-gpu-compositing")
    return Chromium(Launch(settings.browser, headed=headed, images=images or headed, arguments=arguments))
